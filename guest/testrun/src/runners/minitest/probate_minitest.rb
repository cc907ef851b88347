# frozen_string_literal: true

# Probate's launcher for Minitest: it loads the test files, as a Rake task would, and adds a reporter.
# Before a typed command it is only required, and the command loads what it likes.

require_relative "probate_checks"
require_relative "probate_definitions"

module Probate
  REPORT = Report.new
  CHECKS = Checks.new(REPORT, %w[Minitest::Assertion])

  class MinitestReporter
    def initialize(options, identities)
      @options = options
      @identities = identities.to_h { |id| [id, true] }
      @keys = 0
      # By identity: the keys that are owed a result, the key that last had one, and the attempts since.
      @due = {}
      @last = {}
      @attempts = {}
      @ran = {}
    end

    def start
      filter, exclude = @options.values_at(:filter, :exclude).map { |pattern| matcher(pattern) }
      tests = @declared = declared
      DEFINITIONS.check(REPORT)
      wanted = tests.select { |test| asked_for?(*test) && !matches?(exclude, *test) }
      wanted.select! { |test| matches?(filter, *test) } if Probate.listed("filters").include?(@options[:filter])
      # Any other filter is the project's, as that of minitest-focus is.
      selected, hidden = wanted.partition { |test| filter.nil? || matches?(filter, *test) }
      selected.each { |test| announce(*test) }
      hidden.each { |suite, name| REPORT.emit(:focus, id: "#{suite.name}##{name}") }
      REPORT.emit(:deselected, count: tests.size - wanted.size)
      narrow(selected) unless @identities.empty?
      # Listing the methods drew on the seeded generator, which would change the order of the suites.
      srand(@options[:seed])
    end

    def prerecord(_suite, _name); end

    def attempted(result)
      id = id_of(result)
      @ran[id] = true
      (@attempts[id] ||= []) << result if @due.key?(id)
    end

    def record(result)
      id = id_of(result)
      return record_unannounced(id, result) unless @due.key?(id)

      key = @last[id] = @due[id].shift || @last[id]
      # A plugin that retries a test records the last attempt alone.
      earlier = @attempts.delete(id).to_a[0...-1].select { |attempt| failure_of(attempt) }
      [*earlier, result].each { |attempt| emit_result(key, attempt) }
    end

    def report
      # A class without a name is a fixture of the test that made it.
      (declared - @declared).each do |suite, name|
        id = "#{suite.name}##{name}"
        REPORT.emit(:problem, code: :DECLARED_LATE, id: id) unless suite.name.nil? || @ran.key?(id)
      end
      Probate.finish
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
    def launch(arguments)
      helpers, selectors = arguments.partition { |argument| argument.start_with?("--require=") }
      identities, paths = selectors.partition { |selector| selector.include?("#") && !File.exist?(selector) }
      $LOAD_PATH.unshift(*%w[lib test spec].map { |name| File.join(ROOT, name) }.select { |path| File.directory?(path) })
      files = helpers.map { |flag| flag.delete_prefix("--require=") } + test_files(paths)
      files.map { |file| File.expand_path(file, ROOT) }.each { |file| load_file(file) }
      # Not before now, so that the project's Gemfile chooses the version.
      load_file("minitest")
      watch(identities)
      Minitest.autorun
    end

    # The command chooses when Minitest is loaded, and which one.
    def attach
      DEFINITIONS.once_minitest_is_there { watch([]) }
      # This handler is the first, so it is called last.
      at_exit do
        next if @started || (SystemExit === $! && !$!.success?)

        REPORT.error($PROGRAM_NAME, $!) if $! && !(SystemExit === $!)
        finish
      end
    end

    def finish
      CHECKS.finish
      excuse_other_runners
      REPORT.finish do |path|
        path.start_with?("#{ROOT}/test/", "#{ROOT}/spec/") || path.match?(%r{/minitest/[^/]*_plugin\.rb\z})
      end
    end

    private

    def excuse_other_runners
      specs = Probate.listed("sources").grep(%r{\Aspec/})
      return if specs.empty? || specs.any? { |name| Checks.text_of(File.join(ROOT, name)).match?(/minitest|test_helper/i) }

      specs.each { |name| REPORT.emit(:excused, path: name) }
    end

    def starting
      @started = true
      REPORT.emit(:stopped, id: "a file called `exit` while it was loaded") if SystemExit === $!
      return unless defined?(::Test::Unit::TestCase::DESCENDANTS) && ::Test::Unit::TestCase::DESCENDANTS.any?

      REPORT.emit(:stopped, id: "the files hold tests for test-unit, which Minitest does not run")
    end

    def test_files(paths)
      return %w[test spec].map { |folder| files_in(folder) }.find(&:any?).to_a if paths.empty?

      paths.flat_map do |path|
        files = File.file?(path) ? [path] : files_in(path)
        files = Dir.glob(path).sort.select { |file| File.file?(file) } if files.empty?
        REPORT.emit(:unmatched, id: path) if files.empty?
        files
      end
    end

    def files_in(folder)
      Dir.glob("**/{test_*,spec_*,*_test,*_spec}.rb", base: folder).sort.map { |name| File.join(folder, name) }
    end

    def load_file(path)
      REPORT.loaded(path)
      require path
    rescue ScriptError, StandardError => e
      REPORT.error(path.delete_prefix("#{ROOT}/"), e)
      finish
      raise
    end

    def watch(identities)
      REPORT.emit(:version, id: Minitest::VERSION)
      reporter = nil
      # After the plugins, because some replace every reporter. A Minitest that a test starts gets none.
      Minitest.singleton_class.prepend(Module.new do
        define_method(:run) do |*given|
          Probate.send(:starting) unless reporter
          super(*given)
        end
        define_method(:init_plugins) do |options|
          super(options).tap { self.reporter << (reporter = MinitestReporter.new(options, identities)) unless reporter }
        end
      end)
      Minitest::Test.prepend(Module.new do
        define_method(:run) { super().tap { |result| reporter&.attempted(result) if result.is_a?(Minitest::Result) } }
      end)
      Minitest::Test.prepend(BodyHook)
    end
  end
end

Probate::TYPED ? Probate.attach : Probate.launch(ARGV.slice!(0..))
