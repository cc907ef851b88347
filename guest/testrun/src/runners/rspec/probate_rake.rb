# frozen_string_literal: true

# Rake requires this before the Rakefile. The main report is that of the RSpec which it starts.

require_relative "probate_report"
require_relative "probate_attach"

module Probate
  report = Report.new(File.join(Hooks::FOLDER, "rake.jsonl"))
  is_given = ->(name) { ARGV.any? { |word| word.start_with?("#{name}=") } }
  report.emit(:narrowed, id: "SPEC is set") if ENV["SPEC"] || is_given["SPEC"]
  report.emit(:narrowed, id: "SPEC_OPTS is set") if is_given["SPEC_OPTS"]
  ENV["RUBYLIB"] = [__dir__, *ENV["RUBYLIB"]].join(File::PATH_SEPARATOR)
  ENV["RUBYOPT"] = [Hooks::FLAG, *ENV["RUBYOPT"]].uniq.join(" ")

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
