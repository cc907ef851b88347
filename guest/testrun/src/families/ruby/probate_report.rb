# frozen_string_literal: true

require "rbconfig"

module Probate
  ROOT = Dir.pwd.freeze
  REPORT_DIR = File.dirname(__dir__).freeze
  # The operator typed the command, so the run must leave behind what it always does.
  TYPED = File.exist?(File.join(__dir__, "typed"))

  # The lines of one of the profile's own files.
  def self.listed(name)
    File.read(File.join(__dir__, name), encoding: "UTF-8").split("\n")
  end

  # What Probate's Ruby reporters share: the events, each written at once so that a crash loses none.
  class Report
    PATH = File.join(REPORT_DIR, "reports", "main.jsonl")
    TEXT_LENGTH = 4000

    def initialize(path = PATH)
      @file = File.open(path, File::WRONLY | File::CREAT | File::EXCL, 0o644).binmode
      @file.sync = true
      @owner = $$
      @lines = 0
      @loaded = {}
      @lock = Mutex.new
      emit(:begin, run: ENV.fetch("PROBATE_RUN", ""))
    end

    def emit(event, **fields)
      # A child that a test forked must not speak for the runner.
      return if $$ != @owner || @file.closed?

      pairs = { event: event, **fields }.compact.map { |name, value| "\"#{name}\":#{json(value)}" }
      @lock.synchronize do
        @file.write("{#{pairs.join(',')}}\n")
        @lines += 1
      end
    end

    # Names a test file or a configuration, unless it came with Ruby or with a gem.
    def loaded(path)
      return if path.nil? || @loaded.key?(path)

      @loaded[path] = true
      path = File.expand_path(path, ROOT)
      emit(:loaded, path: path) if File.file?(path) && !installed?(path)
    end

    def loaded?(path)
      @loaded.key?(path)
    end

    def suspect(suspicion, place, name)
      emit(:suspect, suspicion: suspicion, path: place[0], line: place[1], id: name)
    end

    # Something failed outside any test.
    def error(place, exception)
      if exception.is_a?(LoadError) && exception.path && !exception.path.start_with?("/")
        advice = TYPED ? "" : ", and name the gems' folder in GEM_PATH"
        emit(:missing, id: "#{exception.path} cannot be loaded; install its gem#{advice}")
      end
      emit(:error, id: place, text: text(exception.class, exception.message))
    end

    def text(*parts)
      parts.map { |part| utf8(part) }.join("\n")[0, TEXT_LENGTH]
    end

    # The block says which of the required files are tests or configuration.
    def finish
      $LOADED_FEATURES.select { |path| path.start_with?("/") && !installed?(path) }.each do |path|
        yield(path) ? loaded(path) : emit(:source, path: path)
      end
      close
    end

    def close
      emit(:end, count: @lines)
      @file.close
    end

    private

    def installed?(path)
      @installed ||= begin
        folders = RbConfig::CONFIG.values_at("rubylibdir", "rubyarchdir", "vendordir", "sitedir").compact
        folders += Gem.path if defined?(Gem)
        folders.map { |folder| "#{folder}/" }.reject { |folder| "#{ROOT}/".start_with?(folder) }
      end
      path.start_with?(*@installed)
    end

    # To require the json gem here would choose its version before the project's Gemfile can.
    def json(value)
      return value.to_s if value.is_a?(Numeric)

      "\"#{utf8(value).gsub(/["\\\x00-\x1f]/) { |character| format('\u%04x', character.ord) }}\""
    end

    def utf8(value)
      text = value.to_s.dup
      text.force_encoding(Encoding::UTF_8) if [Encoding::BINARY, Encoding::US_ASCII].include?(text.encoding)
      text.encode(Encoding::UTF_8, invalid: :replace, undef: :replace).scrub
    end
  end
end
