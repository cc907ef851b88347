# frozen_string_literal: true

# Rake requires this before the Rakefile. Its report counts those of the processes that ran tests.

require_relative "probate_report"
require_relative "probate_process"

module Probate
  # RSpec's reporter takes the main report.
  is_rspec = File.exist?(File.join(__dir__, "probate_rspec.rb"))
  report = Report.new(is_rspec ? File.join(Hooks::FOLDER, "rake.jsonl") : Report::PATH)
  given = ENV.to_h.merge(ARGV.grep(/\A\w+=/m).to_h { |word| word.split("=", 2) })
  choice = is_rspec ? "SPEC" : "TEST"
  report.emit(:narrowed, id: "#{choice} is set") if given[choice]
  # Those of Rake's own task, and then those of Minitest's.
  ENV["PROBATE_OPTIONS"] = given.values_at(*%w[TESTOPTS TESTOPT TEST_OPTS TEST_OPT A N FILTER]).compact.join(" ")
  ENV["RUBYLIB"] = [__dir__, *ENV["RUBYLIB"]].join(File::PATH_SEPARATOR)
  ENV["RUBYOPT"] = [Hooks::FLAG, *ENV["RUBYOPT"]].uniq.join(" ")
  # A runner in this process would take the flag for one of its own.
  ARGV.reject! { |word| word.start_with?("--require=") && File.identical?(word.delete_prefix("--require="), __FILE__) }

  ::Rake.singleton_class.prepend(Module.new do
    define_method(:load_rakefile) do |path|
      report.loaded(File.expand_path(path))
      super(path)
    end
  end)

  at_exit do
    report.emit(:files, count: Hooks.other_reports)
    report.close
  end
end

# The tests of Rails, and some others, run in this very process.
require_relative "probate_attach"
