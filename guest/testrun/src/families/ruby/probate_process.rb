# frozen_string_literal: true

require "rbconfig"

module Probate
  # What a Ruby process needs before it knows whether it will run tests. Rake and Rails start several.
  module Hooks
    FOLDER = File.join(File.dirname(__dir__), "reports")
    # What RUBYOPT gets. It cannot hold a path with a space, so RUBYLIB gets this file's folder.
    FLAG = "-rprobate_attach"
    NAME_OF = Module.instance_method(:name)

    @opened = {}
    @waiting = Hash.new { |all, name| all[name] = [] }
    @trace = TracePoint.new(:class) { |event| opened(event.self) }

    class << self
      # Calls the block as the body of that class or module begins, so the project chooses when it is loaded, and
      # in which version.
      def when_opened(name, &block)
        return yield(@opened[name]) if @opened.key?(name)

        @waiting[name] << block
        @trace.enable unless @trace.enabled?
      end

      # From here on, a process that starts is a test's own.
      def tests_start
        @trace.disable
        ENV["RUBYOPT"] &&= ENV["RUBYOPT"].split.grep_v(FLAG).join(" ")
      end

      # The first process to ask has the main report.
      def report_path
        main = File.join(FOLDER, "main.jsonl")
        File.exist?(main) ? File.join(FOLDER, "file-#{$$}-#{other_reports}.jsonl") : main
      end

      def other_reports
        Dir.glob("file-*", base: FOLDER).size
      end

      # What the operator told the runner, as against what the project did.
      def operators_words
        [*Probate.listed("options"), *ENV["PROBATE_OPTIONS"]]
      end

      private

      def opened(kind)
        name = NAME_OF.bind(kind).call
        return unless @waiting.key?(name)

        @opened[name] = kind
        @waiting.delete(name).each { |block| block.call(kind) }
      end
    end
  end
end
