# frozen_string_literal: true

require "rbconfig"

module Probate
  # What a Ruby process needs before it knows whether it will run tests. Rake and Rails start several.
  module Hooks
    FOLDER = File.join(File.dirname(__dir__), "reports")
    # What RUBYOPT gets. It cannot hold a path with a space, so RUBYLIB gets this file's folder.
    FLAG = "-rprobate_attach"
    NAME_OF = Module.instance_method(:name)

    @is_testing = false
    @waiting = Hash.new { |all, name| all[name] = [] }
    @trace = TracePoint.new(:class) { |event| opened(event.self) }

    class << self
      # Calls the block as the body of that class or module begins, so the project chooses when it is loaded, and
      # in which version. If it is there already, that is at once.
      def when_opened(name, &block)
        kind = existing(name)
        return yield(kind) if kind

        @waiting[name] << block
        @trace.enable unless @trace.enabled?
      end

      # The class or module of that name. None is loaded for the asking.
      def existing(name)
        name.split("::").reduce(Object) do |outer, part|
          outer.const_get(part, false) if outer.is_a?(Module) && outer.const_defined?(part, false) && !outer.autoload?(part)
        end
      end

      # Puts the block around a method. It gets the method, as a proc that takes a list, and the arguments. A prepended
      # module would call itself for ever once a gem or a stub had made an alias of the method.
      def wrap(owner, name, &around)
        original = owner.instance_method(name)
        is_private = owner.private_method_defined?(name)
        # Ruby does not warn when a method that has an alias is replaced.
        owner.alias_method(name, name)
        owner.define_method(name) do |*given, &block|
          around.call(proc { |arguments| original.bind(self).call(*arguments, &block) }, given)
        end
        owner.__send__(:ruby2_keywords, name) if owner.respond_to?(:ruby2_keywords, true)
        owner.__send__(:private, name) if is_private
      end

      # Reports tests that run where no reporter sees them.
      def unfollowed(why)
        require_relative "probate_report"
        report = Report.new(further_path)
        report.emit(:stopped, id: why)
        report.close
      end

      def testing?
        @is_testing
      end

      # From here on, a process that starts is a test's own.
      def tests_start
        @is_testing = true
        @trace.disable
        ENV["RUBYOPT"] &&= ENV["RUBYOPT"].split.grep_v(FLAG).join(" ")
      end

      # Rake may go on to another task.
      def tests_end
        @is_testing = false
        @trace.enable unless @trace.enabled?
      end

      # The first process to ask has the main report.
      def report_path
        main = File.join(FOLDER, "main.jsonl")
        File.exist?(main) ? further_path : main
      end

      def other_reports
        Dir.glob("file-*", base: FOLDER).size
      end

      # What the operator told the runner, as against what the project did.
      def operators_words
        [*Probate.listed("options"), *ENV["PROBATE_OPTIONS"]]
      end

      private

      def further_path
        File.join(FOLDER, "file-#{$$}-#{other_reports}.jsonl")
      end

      def opened(kind)
        name = NAME_OF.bind(kind).call
        return unless @waiting.key?(name)

        @waiting.delete(name).each { |block| block.call(kind) }
      end
    end
  end
end
