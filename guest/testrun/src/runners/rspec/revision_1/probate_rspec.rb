# frozen_string_literal: true

# Probate's reporter for RSpec. It is no formatter, because a formatter is told that the run ended even after `exit`.

require_relative "probate_report"

module Probate
  class RSpecReporter
    # Tags that an options file includes. Any other inclusion is switched on by a mark in a spec, as `:focus` is.
    attr_writer :option_tags
    attr_reader :report

    def initialize
      @report = Report.new
      @report.emit(:version, id: RSpec::Core::Version::STRING)
      @configuration = RSpec.configuration
      @world = RSpec.world
      @selectors = ARGV.reject { |argument| argument.start_with?("-") }
      @option_tags = []
      @keys = {}.compare_by_identity
      @failures = {}.compare_by_identity
      @report.emit(:error, id: "a file that the options require") if @world.non_example_failure
    end

    # Specs may start an RSpec of their own in this process.
    def watches?(configuration)
      configuration.equal?(@configuration)
    end

    def announce(groups)
      selected = groups.flat_map(&:descendants).flat_map(&:filtered_examples)
      selected.each { |example| key_of(example) }
      @configuration.loaded_spec_files.each { |path| @report.loaded(path) }
      left_out = @world.all_examples.reject { |example| @keys.key?(example) }
      hidden = without_focus.prune(left_out).reject(&:skipped?)
      hidden.each { |example| @report.emit(:focus, id: example.id) }
      @report.emit(:deselected, count: left_out.size - hidden.size)
      check_selectors(selected)
      @configuration.reporter.register_listener(self, :example_passed, :example_failed, :example_pending)
    end

    def example_passed(notification)
      # A dry run passes every example without calling it.
      result(:passed, notification.example) unless @configuration.dry_run?
    end

    def example_pending(notification)
      @failures.delete(notification.example)
      result(:skipped, notification.example)
    end

    def example_failed(notification)
      @failures[notification.example] = notification.exception
      report_failure(notification.example)
    end

    def note_failure(example, exception)
      @failures[example] = exception if @keys.key?(example)
    end

    # A hook that retries an example clears its failure, and RSpec reports the last attempt alone.
    def report_failure(example)
      exception = @failures.delete(example) or return
      @report.emit(:failed, key: key_of(example), text: @report.text(example.full_description, exception.message))
    end

    def finish
      if @world.wants_to_quit && !@world.non_example_failure && !@configuration.reporter.fail_fast_limit_met?
        @report.emit(:stopped, id: "RSpec was told to quit")
      end
      specs = "#{File.expand_path(@configuration.default_path, ROOT)}/"
      required = @configuration.requires.map { |name| "/#{name.delete_prefix('./').delete_suffix('.rb')}.rb" }
      @report.finish { |path| (path.start_with?(specs) && specs != "#{ROOT}/") || path.end_with?(*required) }
    end

    def check_paths
      @selectors.each { |selector| @report.emit(:unmatched, id: selector) unless File.exist?(parse(selector)[0]) }
    end

    private

    def result(event, example)
      report_failure(example)
      @report.emit(event, key: key_of(example))
    end

    def key_of(example)
      @keys[example] ||= @keys.size.to_s.tap do |key|
        @report.loaded(example.metadata[:absolute_file_path])
        @report.emit(:test, key: key, id: example.id)
      end
    end

    def without_focus
      kept = [:ids, :locations, :full_description, *(@option_tags - [:focus])]
      RSpec::Core::FilterManager.new.tap do |filters|
        filters.exclude(@configuration.exclusion_filter.rules.dup)
        filters.include(@configuration.inclusion_filter.rules.slice(*kept))
      end
    end

    # RSpec passes over a selector that matches nothing.
    def check_selectors(selected)
      by_file = selected.group_by { |example| File.expand_path(example.metadata[:rerun_file_path], ROOT) }
      @selectors.each do |selector|
        path, ids = parse(selector)
        scoped = by_file.fetch(path, []).map { |example| "#{example.metadata[:scoped_id]}:" }
        found = by_file.key?(path) || by_file.each_key.any? { |file| file.start_with?("#{path}/") }
        found &&= ids.all? { |id| scoped.any? { |other| other.start_with?("#{id}:") } }
        @report.emit(:unmatched, id: selector) unless found
      end
    end

    def parse(selector)
      path, ids = selector.match(/\A(.*?)(?:\[([\d\s:,]+)\]|(?::\d+)+)?\z/m).captures
      [File.expand_path(path, ROOT), ids.to_s.split(",").map(&:strip)]
    end
  end

  module RunnerHooks
    def run_specs(groups)
      return super unless REPORTER.watches?(configuration)

      REPORTER.announce(groups)
      super.tap { REPORTER.finish }
    end
  end

  module ReporterHooks
    def notify_non_example_exception(exception, place)
      REPORTER.report.error(place.lines.first.sub(/ - Did you mean.*/, "").strip, exception) if REPORTER.watches?(@configuration)
      super
    end

    def exit_early(*)
      return super unless REPORTER.watches?(@configuration)

      REPORTER.check_paths
      super.tap { REPORTER.finish }
    end
  end

  module ExampleHooks
    def display_exception=(_)
      super
      REPORTER.note_failure(self, exception)
    end

    private

    def run_before_example
      REPORTER.report_failure(self)
      super
    end
  end

  module OptionsHooks
    def configure_filter_manager(filters)
      before = filters.inclusions.rules.keys
      super
      REPORTER.option_tags = filters.inclusions.rules.keys - before if REPORTER.watches?(RSpec.configuration)
    end
  end

  module ConfigurationHooks
    # The results of an earlier run must not choose this one's examples, and the root is not written.
    def example_status_persistence_file_path
      path = super
      path && REPORTER.watches?(self) ? File.join(REPORT_DIR, "examples.txt") : path
    end
  end

  module ConfigureHook
    def configure
      REPORTER.report.loaded(caller_locations(1, 1).first.absolute_path)
      super
    end
  end

  # An `rspec` that a spec starts has the same HOME, and so loads this file too.
  unless File.exist?(Report::PATH)
    REPORTER = RSpecReporter.new
    RSpec::Core::Runner.prepend(RunnerHooks)
    RSpec::Core::Reporter.prepend(ReporterHooks)
    RSpec::Core::Example.prepend(ExampleHooks)
    RSpec::Core::ConfigurationOptions.prepend(OptionsHooks)
    RSpec::Core::Configuration.prepend(ConfigurationHooks)
    RSpec.singleton_class.prepend(ConfigureHook)
  end
end
