# frozen_string_literal: true

require_relative "probate_checks"
require_relative "probate_definitions"
require_relative "probate_process"

# The start and the end of a process that runs the tests of Minitest or of test-unit.
module Probate
  REPORT = Report.new(Hooks.report_path)
  FIRST_PROCESS = $$
  CHECKS = Checks.new(REPORT, %w[Minitest::Assertion Test::Unit::AssertionFailedError])

  class << self
    # Without a command: loads the test files, as a Rake task would. Returns the selectors that are no paths.
    def load_tests(arguments, identity)
      flags, selectors = arguments.partition { |argument| argument.start_with?("--") }
      helpers, left_out = %w[--require= --without=].map { |flag| flags.grep(/\A#{flag}/).map { |word| word.delete_prefix(flag) } }
      identities, paths = selectors.partition { |selector| selector.match?(identity) && !File.exist?(selector) }
      $LOAD_PATH.unshift(*%w[lib test spec].map { |name| File.join(ROOT, name) }.select { |path| File.directory?(path) })
      files = helpers + test_files(paths).reject { |file| paths.empty? && file.start_with?(*left_out) }
      files.map { |file| File.expand_path(file, ROOT) }.each { |file| load_file(file) }
      identities
    end

    def load_file(path)
      REPORT.loaded(path)
      require path
    rescue ScriptError, StandardError => e
      REPORT.error(path.delete_prefix("#{ROOT}/"), e)
      finish
      raise
    end

    # For a process that may end before its runner starts. This handler is the first, so it is called last.
    def finish_at_exit(&is_cut_short)
      at_exit do
        next if is_cut_short.call($!)

        REPORT.error($PROGRAM_NAME.delete_prefix("#{ROOT}/"), $!) if $! && !(SystemExit === $!)
        finish
      end
    end

    # A task may fork, and run its tests in the child.
    def tests_start
      REPORT.__send__(:initialize, Hooks.report_path) unless $$ == FIRST_PROCESS
      Hooks.tests_start
    end

    def finish
      return if @finished == $$

      @finished = $$
      CHECKS.finish
      excuse_other_runners
      REPORT.emit(:files, count: Hooks.other_reports)
      REPORT.finish do |path|
        path.start_with?("#{ROOT}/test/", "#{ROOT}/spec/") || path.match?(%r{/minitest/[^/]*_plugin\.rb\z})
      end
    end

    def exited_while_loading
      REPORT.emit(:stopped, id: "a file called `exit` while it was loaded")
    end

    private

    def excuse_other_runners
      specs = Probate.listed("sources").grep(%r{\Aspec/})
      return if specs.any? { |name| Checks.text_of(File.join(ROOT, name)).match?(%r{minitest|test_helper|test[-/]unit}i) }

      specs.each { |name| REPORT.emit(:excused, path: name) }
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
      Dir.glob("**/{test_*,test-*,spec_*,*_test,*_spec}.rb", base: folder).sort.map { |name| File.join(folder, name) }
    end
  end
end
