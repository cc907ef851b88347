# frozen_string_literal: true

module Probate
  # Sees each `test_` method as it is defined, since Ruby keeps no trace of one that another replaces.
  class Definitions
    Definition = Struct.new(:place, :code)

    def initialize
      @defined = {}.compare_by_identity
      @replaced = []
    end

    def added(owner, name)
      note(owner, name) if @defined && name.to_s.start_with?("test_", "test: ")
    end

    def removed(owner, name)
      @defined&.[](owner)&.delete(name)
    end

    # Once the files are loaded. `classes` are those in which the runner looks for tests.
    def check(report, classes)
      defined = @defined or return
      @defined = nil
      suites = classes.flat_map(&:ancestors).to_h { |kind| [kind, true] }
      @replaced.each do |owner, name, place|
        report.suspect(:SHADOWED_NAME, place, "#{owner}##{name}") if suites.key?(owner)
      end
      defined.each do |owner, methods|
        methods.each do |name, definition|
          missed = suites.key?(owner) ? !owner.public_method_defined?(name) : owner.is_a?(Class) && owner.name&.match?(/(\A|::)Test[A-Z]\w*\z|Tests?\z/)
          report.suspect(:NOT_COLLECTED, definition.place, "#{owner}##{name}") if missed && meant?(report, owner, name, definition.place[0])
        end
      end
    end

    private

    def note(owner, name)
      body = owner.instance_method(name)
      return unless body.source_location

      latest = Definition.new(body.source_location, (RubyVM::InstructionSequence.of(body) if defined?(RubyVM)))
      earlier = (@defined[owner] ||= {})[name]
      # A file that is loaded twice has the same place and new code. A loop has the same code.
      @replaced << [owner, name, earlier.place] if earlier && (earlier.place != latest.place || earlier.code&.equal?(latest.code))
      @defined[owner][name] = latest
    end

    # A helper has parameters, or is called from somewhere.
    def meant?(report, owner, name, path)
      path = File.expand_path(path, ROOT)
      return false unless report.loaded?(path) || path.start_with?("#{ROOT}/test/", "#{ROOT}/spec/")
      return false unless owner.method_defined?(name) || owner.private_method_defined?(name)
      return false unless owner.instance_method(name).arity.zero?

      @texts ||= Probate.listed("sources").grep(/test|spec/).map { |file| Checks.text_of(File.join(ROOT, file)) }.join("\n")
      !@texts.match?(/(?<!def )\b#{Regexp.escape(name.to_s)}(?!\w)/)
    end
  end

  DEFINITIONS = Definitions.new

  module DefinitionHooks
    private

    def method_added(name)
      DEFINITIONS.added(self, name)
      super
    end

    def method_removed(name)
      DEFINITIONS.removed(self, name)
      super
    end

    def method_undefined(name)
      DEFINITIONS.removed(self, name)
      super
    end
  end

  Module.prepend(DefinitionHooks)
end
