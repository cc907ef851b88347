# frozen_string_literal: true

# Probate's reporter for RSpec. It is no formatter, because a formatter is told that the run ended even after `exit`.

require_relative "probate_checks"
require_relative "probate_spec_files"

module Probate
  class RSpecReporter
    # Tags that an options file includes. Any other inclusion is switched on by a mark in a spec, as `:focus` is.
    attr_writer :option_tags
    attr_reader :report

    def initialize
      @report = Report.new
      @report.emit(:version, id: RSpec::Core::Version::STRING)
      @configuration = RSpec.configuration
      @world = RSpec.world
      @checks = Checks.new(@report, %w[RSpec::Expectations::ExpectationNotMetError RSpec::Mocks::MockExpectationError])
      @selectors = Probate.listed("selectors")
      @option_tags = []
      @keys = {}.compare_by_identity
      @failures = {}.compare_by_identity
      @started = {}.compare_by_identity
      @configuration.backtrace_exclusion_patterns += [Regexp.new(Regexp.escape(__dir__))]
      @report.emit(:error, id: "a file that the options require") if @world.non_example_failure
    end

    # Specs may start an RSpec of their own in this process.
    def watches?(configuration)
      configuration.equal?(@configuration)
    end

    # Returns the groups that are to run here.
    def announce(groups, options)
      selected = examples_of(groups)
      groups = deal(groups)
      examples_of(groups).each { |example| watch(example) }
      @configuration.loaded_spec_files.each { |path| @report.loaded(path) }
      @declared = declared(@world.example_groups)
      note_files(options)
      left_out = @world.all_examples - selected
      hidden = without_focus.prune(left_out).reject(&:skipped?)
      hidden.each { |example| @report.emit(:focus, id: example.id) }
      @report.emit(:deselected, count: left_out.size - hidden.size)
      check_selectors(selected)
      @configuration.reporter.register_listener(self, :example_passed, :example_failed, :example_pending)
      groups
    end

    def example_started(example)
      @started[example] = true if @keys.key?(example)
      report_failure(example)
    end

    def returned(example, block, value)
      return if defined?(RSpec::Matchers) && RSpec::Matchers.last_matcher

      if defined?(RSpec::Expectations::ExpectationTarget) && RSpec::Expectations::ExpectationTarget === value
        @report.suspect(:MISSING_AWAIT, place_of(example), "#{example.id} ends in an `expect` without `to`")
      end
      @checks.returned(value, block, example.id, place_of(example))
    end

    def example_passed(notification)
      # A dry run passes every example without calling it.
      result(:passed, notification.example) unless @configuration.dry_run?
    end

    def example_pending(notification)
      @failures.delete(notification.example)
      outcome = notification.example.execution_result
      result(outcome.pending_exception ? :xfailed : :skipped, notification.example, @report.text(outcome.pending_message))
    end

    def example_failed(notification)
      @failures[notification.example] = notification.exception
      report_failure(notification.example)
    end

    def note_failure(example, exception)
      @failures[example] = exception if @keys.key?(example)
    end

    # A hook that retries an example clears its failure, and RSpec reports the last attempt alone.
    def report_failure(example)
      exception = @failures.delete(example) or return
      trace = @configuration.backtrace_formatter.format_backtrace(exception.backtrace.to_a.first(50))
      text = @report.text(example.full_description, exception.message, *trace)
      # An example fails without starting when a hook of its group does.
      kind = :INFRASTRUCTURE unless @started.key?(example)
      @report.emit(:failed, key: key_of(example), text: text, kind: kind, ms: milliseconds(example))
    end

    def finish
      if @world.wants_to_quit && !@world.non_example_failure && !@configuration.reporter.fail_fast_limit_met?
        @report.emit(:stopped, id: "RSpec was told to quit")
      end
      report_late if @declared
      @checks.finish
      specs = "#{File.expand_path(@configuration.default_path, ROOT)}/"
      required = @configuration.requires.map { |name| "/#{name.delete_prefix('./').delete_suffix('.rb')}.rb" }
      @report.finish { |path| (path.start_with?(specs) && specs != "#{ROOT}/") || path.end_with?(*required) }
    end

    def check_paths
      @selectors.each { |selector| @report.emit(:unmatched, id: selector) unless File.exist?(parse(selector)[0]) }
    end

    private

    def examples_of(groups)
      groups.flat_map(&:descendants).flat_map(&:filtered_examples)
    end

    # RSpec's own lists are made once.
    def declared(groups)
      groups.flat_map { |group| group.examples + declared(group.children) }
    end

    def report_late
      late = (declared(@world.example_groups) - @declared).reject { |example| example.execution_result.status || example.skipped? }
      @configuration.filter_manager.prune(late).each do |example|
        @report.emit(:problem, code: :DECLARED_LATE, id: example.id)
      end
    end

    # A shard's units are files.
    def deal(groups)
      return groups unless File.exist?(File.join(__dir__, "shard"))

      head, *rest = Probate.listed("shard")
      index, count = head.split.map(&:to_i)
      parts = rest.to_h { |line| line.split(" ", 2).then { |part, unit| [unit, part.to_i] } }
      by_file = groups.reject { |group| examples_of([group]).empty? }.group_by { |group| group.metadata[:rerun_file_path] }
      (by_file.keys - parts.keys).sort.each_with_index { |unit, turn| parts[unit] = (turn % count) + 1 }
      by_file.each_key { |unit| @report.emit(parts[unit] == index ? :unit : :elsewhere, id: unit) }
      @configuration.force(fail_if_no_examples: false) if by_file.any?
      groups.select { |group| parts[group.metadata[:rerun_file_path]] == index }
    end

    def watch(example)
      key_of(example)
      block = example.instance_variable_get(:@example_block) or return
      watched = proc { |*given| REPORTER.returned(example, block, instance_exec(*given, &block)) }
      example.instance_variable_set(:@example_block, watched)
    end

    def note_files(options)
      chosen = options.send(:global_options).keys & %i[pattern exclude_pattern default_path]
      @report.emit(:narrowed, id: "the options in HOME set #{chosen.join(', ')}") if chosen.any? && !options.send(:custom_options_file)
      SpecFiles.new(@report, @configuration).check(@declared, whole: options.options[:files_or_directories_to_run].to_a.empty?)
    end

    def place_of(example)
      example.metadata.values_at(:absolute_file_path, :line_number)
    end

    # Only the last attempt has one.
    def milliseconds(example)
      example.execution_result.run_time&.*(1000)&.round(3)
    end

    def result(event, example, text = nil)
      @report.emit(:failed, key: key_of(example), text: @report.text(@failures.delete(example).message)) if @failures[example]
      @report.emit(event, key: key_of(example), text: text, ms: milliseconds(example))
    end

    def key_of(example)
      @keys[example] ||= @keys.size.to_s.tap do |key|
        @report.loaded(example.metadata[:absolute_file_path])
        path, line = place_of(example)
        @report.emit(:test, key: key, id: example.id, path: path, line: line)
      end
    end

    def without_focus
      typed = Probate.listed("tags").map(&:to_sym)
      kept = [:ids, :locations, :full_description, *typed, *(@option_tags - [:focus])]
      RSpec::Core::FilterManager.new.tap do |filters|
        filters.exclude(@configuration.exclusion_filter.rules.dup)
        filters.include(@configuration.inclusion_filter.rules.slice(*kept))
      end
    end

    # RSpec passes over a selector that matches nothing.
    def check_selectors(selected)
      by_file = selected.group_by { |example| File.expand_path(example.metadata[:rerun_file_path], ROOT) }
      @selectors.each do |selector|
        path, ids = parse(selector)
        scoped = by_file.fetch(path, []).map { |example| "#{example.metadata[:scoped_id]}:" }
        found = by_file.key?(path) || by_file.each_key.any? { |file| file.start_with?("#{path}/") }
        found &&= ids.all? { |id| scoped.any? { |other| other.start_with?("#{id}:") } }
        @report.emit(:unmatched, id: selector) unless found
      end
    end

    def parse(selector)
      path, ids = selector.match(/\A(.*?)(?:\[([\d\s:,]+)\]|(?::\d+)+)?\z/m).captures
      [File.expand_path(path, ROOT), ids.to_s.split(",").map(&:strip)]
    end
  end

  module RunnerHooks
    def run_specs(groups)
      return super unless REPORTER.watches?(configuration)

      super(REPORTER.announce(groups, options)).tap { REPORTER.finish }
    end
  end

  module ReporterHooks
    def notify_non_example_exception(exception, place)
      REPORTER.report.error(place.lines.first.sub(/ - Did you mean.*/, "").strip, exception) if REPORTER.watches?(@configuration)
      super
    end

    def exit_early(*)
      return super unless REPORTER.watches?(@configuration)

      REPORTER.check_paths
      super.tap { REPORTER.finish }
    end
  end

  module ExampleHooks
    def display_exception=(_)
      super
      REPORTER.note_failure(self, exception)
    end

    private

    def run_before_example
      REPORTER.example_started(self)
      super
    end
  end

  module OptionsHooks
    def configure_filter_manager(filters)
      before = filters.inclusions.rules.keys
      super
      REPORTER.option_tags = filters.inclusions.rules.keys - before if REPORTER.watches?(RSpec.configuration)
    end
  end

  module ConfigurationHooks
    # The results of an earlier run must not choose this one's examples, and the root is not written.
    def example_status_persistence_file_path
      path = super
      path && !TYPED && REPORTER.watches?(self) ? File.join(REPORT_DIR, "examples.txt") : path
    end
  end

  module ConfigureHook
    def configure
      REPORTER.report.loaded(caller_locations(1, 1).first.absolute_path)
      super
    end
  end

  # An `rspec` that a spec starts has the same HOME, and so loads this file too.
  unless File.exist?(Report::PATH)
    REPORTER = RSpecReporter.new
    RSpec::Core::Runner.prepend(RunnerHooks)
    RSpec::Core::Reporter.prepend(ReporterHooks)
    RSpec::Core::Example.prepend(ExampleHooks)
    RSpec::Core::ConfigurationOptions.prepend(OptionsHooks)
    RSpec::Core::Configuration.prepend(ConfigurationHooks)
    RSpec.singleton_class.prepend(ConfigureHook)
  end
end
