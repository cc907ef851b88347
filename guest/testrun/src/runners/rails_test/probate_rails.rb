# frozen_string_literal: true

# What Rails adds to Minitest: filters by line, and forked workers.

module Probate
  class << self
    def starting_rails
      require "rails/version"
      REPORT.emit(:version, id: ::Rails::VERSION::STRING)
      watch_workers if defined?(::ActiveSupport::Testing::Parallelization)
    end

    def filter_of_rails(suite, filter)
      defined?(::Rails::TestUnit::Runner) ? ::Rails::TestUnit::Runner.compose_filter(suite, filter) : filter
    end

    private

    # A worker sends its results to the first process. What else it sees goes into a report of its own.
    def watch_workers
      workers = ::ActiveSupport::Testing::Parallelization
      workers.after_fork_hooks.unshift(proc do
        REPORT.__send__(:initialize, Hooks.report_path)
        reporter.start_worker
      end)
      workers.run_cleanup_hook { reporter.report }
    end
  end
end

require_relative "probate_minitest"
