# frozen_string_literal: true

# Probate's launcher for Minitest: it loads the test files, as a Rake task would, and adds a reporter.
# Before a typed command it is only required, and the command loads what it likes.

require_relative "probate_launch"

module Probate
  class MinitestReporter
    def initialize(options, identities)
      @options = options
      @identities = identities.to_h { |id| [id, true] }
      @keys = 0
      # By identity: the keys that are owed a result, the key that last had one, and the failures since.
      @due = {}
      @last = {}
      @failures = {}
      @ran = {}
      @filters = {}
    end

    def start
      filter, exclude = @options.values_at(:filter, :exclude).map { |pattern| matcher(pattern) }
      tests = @declared = declared
      DEFINITIONS.check(REPORT, Minitest::Runnable.runnables)
      wanted = tests.select { |test| asked_for?(*test) && !matches?(exclude, *test) }
      selected, hidden = wanted.partition { |test| selects?(filter, *test) }
      # Any other filter is the project's, as that of minitest-focus is.
      wanted, hidden = selected, [] if filter.nil? || operators?(@options[:filter])
      selected.each { |test| announce(*test) }
      hidden.each { |suite, name| REPORT.emit(:focus, id: "#{suite.name}##{name}") }
      REPORT.emit(:deselected, count: tests.size - wanted.size)
      narrow(selected) unless @identities.empty?
      # Listing the methods drew on the seeded generator, which would change the order of the suites.
      srand(@options[:seed])
    end

    # A worker is forked before the run starts.
    def start_worker
      @declared = declared
    end

    def prerecord(_suite, _name); end

    def attempted(result)
      id = id_of(result)
      @ran[id] = true
      # A plugin that retries a test records the last attempt alone, and perhaps in another process.
      earlier = @failures[id].to_a
      result.instance_variable_set(:@probate_failures, earlier)
      failure = failure_of(result)
      @failures[id] = earlier + [REPORT.text(failure.message, failure.location)] if failure
    end

    def record(result)
      id = id_of(result)
      return record_unannounced(id, result) unless @due.key?(id)

      key = @last[id] = @due[id].shift || @last[id]
      @failures.delete(id)
      result.instance_variable_get(:@probate_failures)&.each { |text| REPORT.emit(:failed, key: key, text: text) }
      emit_result(key, result)
    end

    def report
      undeclared.each { |id| REPORT.emit(:problem, code: :DECLARED_LATE, id: id) }
      Probate.finish
    end

    # The tests that came after the start, and have not run. A class without a name is a fixture of the test that made it.
    def undeclared
      (declared - @declared).select { |suite, _| suite.name }.map { |suite, name| "#{suite.name}##{name}" }.reject { |id| @ran.key?(id) }
    end

    def passed?
      true
    end

    private

    def declared
      Minitest::Runnable.runnables.flat_map { |suite| suite.runnable_methods.map { |name| [suite, name] } }
    end

    def id_of(result)
      "#{result.klass}##{result.name}"
    end

    # Minitest looks at the first alone, so a skip hides a failure in the teardown.
    def failure_of(result)
      result.failures.find { |failure| !failure.is_a?(Minitest::Skip) }
    end

    def emit_result(key, result)
      failure = failure_of(result)
      ms = (result.time.to_f * 1000).round(3)
      return REPORT.emit(:failed, key: key, ms: ms, text: REPORT.text(failure.message, failure.location)) if failure

      REPORT.emit(result.skipped? ? :skipped : :passed, key: key, ms: ms, text: result.failure&.message)
    end

    # minitest-hooks records the failure or the skip of `before_all` as if it were a test's.
    def record_unannounced(id, result)
      failure = failure_of(result)
      return REPORT.emit(:error, id: id, text: REPORT.text(failure.message)) if failure
      return emit_result(new_key(id), result) unless result.skipped?

      @by_suite ||= @due.keys.group_by { |other| other[/\A.*?(?=#test_)/m] }
      @by_suite.fetch(result.klass.to_s, []).each do |other|
        REPORT.emit(:skipped, key: @last[other] = @due[other].shift) if @due[other].any?
      end
    end

    def announce(suite, name)
      path, line = suite.instance_method(name).source_location if suite.method_defined?(name)
      REPORT.loaded(path)
      id = "#{suite.name}##{name}"
      (@due[id] ||= []) << new_key(id, path: path, line: line)
    end

    def new_key(id, **place)
      (@keys += 1).to_s.tap { |key| REPORT.emit(:test, key: key, id: id, **place) }
    end

    def operators?(filter)
      filter.is_a?(String) && Hooks.operators_words.any? { |word| word.include?(filter) }
    end

    # Rails adds the lines that were named.
    def selects?(filter, suite, name)
      filter = (@filters[suite] ||= [matcher(Probate.filter_of_rails(suite, @options[:filter]))])[0] if Probate.respond_to?(:filter_of_rails)
      filter.nil? || matches?(filter, suite, name)
    end

    def asked_for?(suite, name)
      @identities.empty? || @identities.key?("#{suite.name}##{name}")
    end

    def narrow(selected)
      names = selected.to_h { |suite, name| ["#{suite}##{name}", true] }
      @options[:filter] = names.method(:key?)
      @identities.each_key { |id| REPORT.emit(:unmatched, id: id) unless @due.key?(id) }
    end

    def matcher(pattern)
      pattern.is_a?(String) && pattern =~ %r{/(.*)/} ? Regexp.new(Regexp.last_match(1)) : pattern
    end

    def matches?(pattern, suite, name)
      pattern === name || pattern === "#{suite}##{name}"
    end
  end

  # Minitest calls a test's method through `send`, and drops what it returns.
  module BodyHook
    def send(*given, &block)
      value = __send__(*given, &block)
      if given.size == 1 && given[0] == name && assertions.zero?
        body = self.class.instance_method(name)
        CHECKS.returned(value, body, "#{self.class.name}##{name}", body.source_location.to_a)
      end
      value
    end
    ruby2_keywords :send if respond_to?(:ruby2_keywords, true)
  end

  class << self
    attr_accessor :reporter

    def launch(arguments)
      identities = load_tests(arguments, /#/)
      # Not before now, so that the project's Gemfile chooses the version.
      load_file("minitest")
      watch(identities)
      Minitest.autorun
    end

    # The command chooses when Minitest is loaded, and which one.
    def attach
      Hooks.when_opened("Minitest::Test") { watch([]) }
      finish_at_exit do |error|
        note_test_unit unless @started
        exited_while_loading if !@started && SystemExit === error && error.success?
        @started || (SystemExit === error && !error.success?)
      end
    end

    private

    def starting
      @started = true
      tests_start
      exited_while_loading if SystemExit === $!
      note_test_unit
      Probate.starting_rails if respond_to?(:starting_rails)
    end

    def starting_again
      Hooks.tests_start
      return if reporter.undeclared.empty?

      Hooks.unfollowed("Minitest runs a second time in one process, with further tests; load them all before the first run")
    end

    def note_test_unit
      return unless defined?(::Test::Unit::TestCase::DESCENDANTS) && ::Test::Unit::TestCase::DESCENDANTS.any?

      REPORT.emit(:stopped, id: "the files hold tests for test-unit, which Minitest does not run")
    end

    def watch(identities)
      REPORT.emit(:version, id: Minitest::VERSION) unless respond_to?(:starting_rails)
      Hooks.wrap(Minitest.singleton_class, :run) do |run, given|
        # A Minitest that a test starts is that test's own business.
        next run.call(given) if Hooks.testing?

        reporter ? starting_again : starting
        run.call(given).tap { Hooks.tests_end }
      end
      # After the plugins, because some replace every reporter.
      Hooks.wrap(Minitest.singleton_class, :init_plugins) do |init_plugins, given|
        init_plugins.call(given).tap { listen(given.first, identities) unless reporter }
      end
    end

    def listen(options, identities)
      # First, because another may end the run at a failure.
      Minitest.reporter.reporters.unshift(self.reporter = MinitestReporter.new(options, identities))
      # Not before now, since a gem may make an alias of `run`, as minitest-reporters did.
      Minitest::Test.prepend(Module.new do
        define_method(:run) { super().tap { |result| Probate.reporter.attempted(result) if result.is_a?(Minitest::Result) } }
      end)
      Minitest::Test.prepend(BodyHook)
    end
  end
end

Probate::TYPED ? Probate.attach : Probate.launch(ARGV.slice!(0..))
