# frozen_string_literal: true

require_relative "probate_report"

module Probate
  # What can go wrong in a Ruby suite without its runner counting a failure.
  class Checks
    # How often, and for how many seconds, the end of the run gives way to a thread that has work to do.
    TURNS = 10
    TURN = 0.005

    def self.text_of(path)
      File.read(path, encoding: "UTF-8").scrub
    rescue SystemCallError
      ""
    end

    # `assertions` names the classes of the exceptions by which an assertion fails.
    def initialize(report, assertions)
      @report = report
      # By exception, the thread in which it was last raised. `join` raises it again, in the thread that waits.
      @raised = {}.compare_by_identity
      @trace = TracePoint.new(:raise) do |event|
        error = event.raised_exception
        if Thread.current == Thread.main
          @raised.delete(error)
        elsif error.class.ancestors.any? { |kind| assertions.include?(kind.name) }
          @raised[error] = Thread.current
        end
      end
      @trace.enable
    end

    # For a test that asserted nothing. `body` is its method or its block.
    def returned(value, body, id, place)
      if false.equal?(value)
        @report.suspect(:RETURNED_FALSE, place, id)
      elsif undriven?(value) && has_block?(body)
        @report.emit(:problem, code: :BODY_NOT_RUN, id: id)
      end
    end

    def finish
      report_lost
      report_copies
      watch_coverage if defined?(::SimpleCov)
    end

    private

    def undriven?(value)
      case value
      when Fiber then value.inspect.end_with?("(created)>")
      when Enumerator::Lazy then true
      when Enumerator then value.inspect.start_with?("#<Enumerator: #<Enumerator::Generator")
      end
    end

    # Otherwise what it returned was made by the code under test.
    def has_block?(body)
      return false unless defined?(RubyVM)

      RubyVM::InstructionSequence.of(body)&.each_child { return true }
      false
    end

    def report_lost
      TURNS.times { sleep(TURN) if Thread.list.count { |thread| thread.status == "run" } > 1 }
      @trace.disable
      @raised.each do |error, thread|
        next unless died_of?(thread, error)

        frames = error.backtrace.to_a
        place = (frames.find { |frame| !frame.start_with?("/") || frame.start_with?("#{ROOT}/") } || frames.first).to_s
        id = "#{place.delete_prefix("#{ROOT}/").sub(/:in .*/m, '')} failed in a thread that nobody joined"
        @report.emit(:problem, code: :ASSERTION_LOST, id: id, text: @report.text(error.message))
      end
    end

    def died_of?(thread, error)
      thread.status.nil? && !thread.join
    rescue Exception => e
      e.equal?(error)
    end

    # A pinned file that was never loaded, while one that `require` knows by the same name was.
    def report_copies
      pinned = Probate.listed("sources").grep(%r{(\A|/)(lib|src)/}).grep_v(%r{(\A|/)(vendor|spec|test|fixtures|templates|examples?)/})
      loaded = $LOADED_FEATURES.group_by { |path| File.basename(path) }
      pinned.each do |name|
        own = File.join(ROOT, name)
        feature = name.sub(%r{\A(.*?/)??(lib|src)/}, "")
        namesakes = loaded.fetch(File.basename(name), [])
        next if namesakes.any? { |path| File.identical?(path, own) }

        copy = namesakes.find { |path| copy?(path, feature) && File.binread(path) != File.binread(own) }
        @report.emit(:problem, code: :OTHER_SOURCE, id: "#{copy} was loaded in place of #{name}") if copy
      end
    end

    def copy?(path, feature)
      folder = path.delete_suffix("/#{feature}")
      return false if folder == path || !File.file?(path)
      return false if path.start_with?("#{ROOT}/") && Probate.listed("sources").include?(path.delete_prefix("#{ROOT}/"))

      # A project may well have a `logger.rb` of its own, and not be the gem of that name.
      name = feature[%r{\A[^/.]*}]
      return Dir.glob("**/#{name}*.gemspec", base: ROOT).any? if folder == RbConfig::CONFIG["rubylibdir"]

      folder.end_with?("/lib", "/src") || $LOAD_PATH.any? { |entry| File.expand_path(entry.to_s) == folder }
    end

    # SimpleCov has its say at the exit, when the report has ended.
    def watch_coverage
      owner = Process.pid
      ::SimpleCov.singleton_class.prepend(Module.new do
        define_method(:process_result) do |*given|
          super(*given).tap do |status|
            path = File.join(REPORT_DIR, "reports", "coverage.jsonl")
            next unless [2, 3].include?(status) && given[1] != status && Process.pid == owner && !File.exist?(path)

            late = Report.new(path)
            late.emit(:problem, code: :THRESHOLD_MISSED, id: status == 2 ? "SimpleCov's minimum" : "SimpleCov's greatest drop")
            late.close
          end
        end
      end)
    end
  end
end
