# frozen_string_literal: true

# Probate's launcher for test-unit: it loads the test files, as a Rake task would, and listens to the run.
# Before a typed command it is only required, and the command loads what it likes.

require_relative "probate_launch"

module Probate
  class TestUnitReporter
    # Each such argument adds one filter.
    SELECTING = /\A(-[nt]|--(name|testcase|location|attribute|priority-mode)\b)|:\d+\z/

    attr_accessor :identities
    attr_reader :state

    def initialize
      @identities = []
      @keys = {}.compare_by_identity
      @count = 0
      @left_out = []
      @seen = {}
      @claimed = {}.compare_by_identity
    end

    # `arguments` are all that the runner was given. To ignore tests by name is no focus, whoever asks for it.
    def configured(runner, arguments)
      return if @state == :running

      asked = Hooks.operators_words.flat_map(&:split).grep(SELECTING).size
      @is_focused = runner.filters.size > asked + arguments.grep(/\A--ignore-/).size
    end

    # Returns whether the test is to run.
    def considered(test, is_included)
      return is_included if @state == :running

      @seen[[test.class, test.method_name]] = true
      is_asked_for = @identities.empty? || @identities.include?(test.name)
      @left_out << [test.name, is_asked_for && @is_focused] unless is_included && is_asked_for
      is_included && is_asked_for
    end

    # A suite that a test runs is that test's own business.
    def run(suite)
      return yield if @state == :running

      start(suite)
      yield.tap do |result|
        result.faults.each do |fault|
          REPORT.emit(:error, id: fault.test_name, text: REPORT.text(fault.long_display)) if failure?(fault) && !@claimed.key?(fault)
        end
        report_late
        @state = :through
        Hooks.tests_end
      end
    end

    def attempt(test, result)
      key = @keys[test] or return yield
      known = result.faults.size
      has_ended = false
      begin
        yield.tap { has_ended = true }
      ensure
        # With --stop-on-failure, a test that fails does not return.
        faults = result.faults[known..].each { |fault| @claimed[fault] = true }
        emit_result(key, test, faults) if has_ended || faults.any? { |fault| failure?(fault) }
      end
    end

    def announced?(test)
      @keys.key?(test)
    end

    private

    def classes
      ::Test::Unit::TestCase::DESCENDANTS
    end

    def start(suite)
      @state = :running
      Probate.tests_start
      # Not before now, since a gem may make an alias of `run`.
      ::Test::Unit::TestCase.prepend(TestCaseHook)
      Probate.note_minitest
      require "test/unit/version"
      REPORT.emit(:version, id: ::Test::Unit::VERSION)
      DEFINITIONS.check(REPORT, classes)
      tests = tests_in(suite).each { |test| announce(test) }
      (@identities - tests.map(&:name)).each { |id| REPORT.emit(:unmatched, id: id) }
      hidden, deselected = @left_out.slice!(0..).partition(&:last)
      hidden.each { |name, _| REPORT.emit(:focus, id: name) }
      REPORT.emit(:deselected, count: deselected.size)
      @declared = declared
      @declared.each { |kind, name| suspect_without_data(kind, name) unless @seen.key?([kind, name]) }
    end

    def tests_in(suite)
      suite.respond_to?(:tests) ? suite.tests.flat_map { |test| tests_in(test) } : [suite]
    end

    def declared
      classes.flat_map { |kind| kind.public_instance_methods(false).grep(/\Atest./).map { |name| [kind, name.to_s] } }
    end

    def announce(test)
      @seen[[test.class, test.method_name]] = true
      path, line = test.class.instance_method(test.method_name).source_location if test.class.method_defined?(test.method_name)
      REPORT.loaded(path)
      REPORT.emit(:test, key: @keys[test] = (@count += 1).to_s, id: test.name, path: path, line: line)
    end

    # A test whose data is empty is dropped without a word.
    def suspect_without_data(kind, name)
      return unless kind.find_attribute(name, :data, recursive: false) || kind.method_defined?("data_#{name}")

      REPORT.suspect(:NOT_COLLECTED, kind.instance_method(name).source_location, "#{name}(#{kind.name})")
    end

    # A class without a name is a fixture of the test that made it.
    def report_late
      (declared - @declared).each do |kind, name|
        REPORT.emit(:problem, code: :DECLARED_LATE, id: "#{name}(#{kind.name})") if kind.name
      end
    end

    def failure?(fault)
      fault.is_a?(::Test::Unit::Failure) || fault.is_a?(::Test::Unit::Error)
    end

    def emit_result(key, test, faults)
      ms = (test.elapsed_time.to_f * 1000).round(3)
      failure = faults.find { |fault| failure?(fault) }
      return REPORT.emit(:failed, key: key, ms: ms, text: REPORT.text(failure.message, *failure.location)) if failure

      skip = faults.find { |fault| fault.is_a?(::Test::Unit::Omission) || fault.is_a?(::Test::Unit::Pending) }
      REPORT.emit(skip ? :skipped : :passed, key: key, ms: ms, text: skip&.message)
    end
  end

  TEST_UNIT = TestUnitReporter.new

  module AutoRunnerHook
    def process_args(arguments = ARGV)
      given = [*@default_arguments, *arguments]
      super.tap { TEST_UNIT.configured(self, given) }
    end

    def load_config(path)
      REPORT.loaded(path)
      super
    end
  end

  module CollectorHook
    def include?(test)
      TEST_UNIT.considered(test, super)
    end
  end

  module MediatorHook
    def run
      TEST_UNIT.run(@suite) { super }
    end
  end

  module TestCaseHook
    def run(result, *)
      TEST_UNIT.attempt(self, result) { super }
    end
    ruby2_keywords :run if respond_to?(:ruby2_keywords, true)

    private

    def run_test
      asserted = current_result.assertion_count
      super.tap do |value|
        next unless TEST_UNIT.announced?(self) && current_result.assertion_count == asserted && self.class.method_defined?(method_name)

        body = self.class.instance_method(method_name)
        CHECKS.returned(value, body, name, body.source_location.to_a)
      end
    end
  end

  def self.note_minitest
    return unless defined?(::Minitest::Runnable) && ::Minitest::Runnable.runnables.any? { |suite| suite.public_instance_methods.grep(/\Atest_/).any? }

    REPORT.emit(:stopped, id: "the files hold tests for Minitest, which test-unit does not run")
  end

  { "AutoRunner" => AutoRunnerHook, "Collector" => CollectorHook, "UI::TestRunnerMediator" => MediatorHook }.each do |name, hook|
    Hooks.when_opened("Test::Unit::#{name}") { |kind| kind.prepend(hook) }
  end

  finish_at_exit do |error|
    if TEST_UNIT.state.nil?
      note_minitest
      exited_while_loading if SystemExit === error && error.success?
    end
    TEST_UNIT.state == :running || (TEST_UNIT.state.nil? && SystemExit === error && !error.success?)
  end

  unless TYPED
    TEST_UNIT.identities = load_tests(ARGV.slice!(0..), /\)\z/)
    # Not before now, so that the project's Gemfile chooses the version.
    load_file("test/unit")
  end
end
