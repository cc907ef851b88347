# frozen_string_literal: true

module Probate
  # The files that hold examples and gave none.
  class SpecFiles
    GROUP = /^\s*(RSpec\.)?(describe|context|feature)\b/
    OUTER_GROUP = /^(RSpec\.)?(describe|context|feature)\b/
    SHARED = /\bshared_(examples|context)/

    def initialize(report, configuration)
      @report = report
      @configuration = configuration
    end

    def check(examples, whole:)
      given = examples.flat_map { |example| example.metadata.values_at(:file_path, :rerun_file_path) }.uniq
      (@configuration.loaded_spec_files.to_a - given.map { |path| File.expand_path(path, ROOT) }).each do |path|
        text = Checks.text_of(path)
        line = text.lines.index { |each| each.match?(GROUP) }
        @report.suspect(:FILE_WITHOUT_TESTS, [path, line + 1], "") if line && !shared?(text)
      end
      excuse(whole)
    end

    private

    def shared?(text)
      text.match?(SHARED) && !text.match?(OUTER_GROUP)
    end

    # Those that the options leave out, that only share examples, or that are Minitest's.
    def excuse(whole)
      excluded = @configuration.exclude_pattern.to_s.split(/,(?![^{]*})/).flat_map do |glob|
        Dir.glob([glob.strip, File.join(@configuration.default_path, glob.strip)]).map { |path| File.expand_path(path, ROOT) }
      end
      excluded.each { |path| @report.emit(:excused, path: path) }
      usual = @configuration.default_path == "spec" && @configuration.pattern == "**{,/*/**}/*_spec.rb"
      Probate.listed("sources").grep(/spec|test/).each do |name|
        path = File.join(ROOT, name)
        next if @report.loaded?(path)

        text = Checks.text_of(path)
        chosen = whole && !usual && name.end_with?("_spec.rb")
        @report.emit(:excused, path: name) if chosen || shared?(text) || text.match?(/minitest|test_helper/i)
      end
    end
  end
end
