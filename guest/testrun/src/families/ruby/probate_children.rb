# frozen_string_literal: true

require_relative "probate_process"

module Probate
  # Gets the hook into what Rake starts, whatever the Rakefile does to the environment. Ruby requires what its
  # command line names before what RUBYOPT does, so a command that is plainly Ruby gets the flag there too.
  module Children
    RUBY = %r{(?:[^\s'"]*/)?ruby[\d.]*|"[^"]*/ruby[\d.]*"}
    ASSIGNMENT = /\w+=(?:[^\s'"]*|'[^']*'|"[^"]*")/
    LINE_OF_RUBY = /\A\s*(?:#{ASSIGNMENT}\s+)*(?:bundle\s+exec\s+)?(?:#{RUBY})(?=\s)/
    DROPS_ALL = /\benv\s+(?:-i?|--ignore-environment)\s/
    IGNORES_RUBYOPT = /\s--disable[-= ](?:\S*,)?(?:rubyopt|all)\b/
    OWN = ENV.to_h.slice("PROBATE_RUN", "PROBATE_OPTIONS")

    class << self
      def follow
        { Kernel => %i[system spawn exec `], Kernel.singleton_class => %i[system spawn exec `],
          Process.singleton_class => %i[spawn exec], IO.singleton_class => %i[popen] }.each do |owner, names|
          names.each do |name|
            Hooks.wrap(owner, name) { |start, given| start.call(Hooks.testing? ? given : hooked(given, name == :popen)) }
          end
        end
      end

      private

      # `given` is an optional environment, the command, and options. A pipe has its command in one argument.
      def hooked(given, is_pipe)
        ENV.update(variables({}))
        rest = given.dup
        environment = rest.shift if rest.first.is_a?(Hash)
        options = rest.last.is_a?(Hash) ? [rest.pop] : []
        environment ||= {} if options.any? { |it| it[:unsetenv_others] }
        command = is_pipe ? rest.shift(1) : rest.slice!(0..)
        command = is_pipe && command[0].is_a?(Array) ? [hooked(command[0], false)] : flagged(command)
        [*([environment.merge(variables(environment))] if environment), *command, *rest, *options]
      end

      def variables(given)
        flags, folders = %w[RUBYOPT RUBYLIB].map { |name| given.fetch(name, ENV[name]).to_s }
        flags = "#{Hooks::FLAG} #{flags}".strip unless flags.split.include?(Hooks::FLAG)
        folders = ([__dir__] | folders.split(File::PATH_SEPARATOR)).join(File::PATH_SEPARATOR)
        OWN.merge("RUBYOPT" => flags, "RUBYLIB" => folders)
      end

      def flagged(words)
        line = words.map { |word| word.to_s.b }.join(" ")
        if words.size == 1 && words[0].is_a?(String)
          is_ruby = line.match?(LINE_OF_RUBY)
          words = [line.sub(LINE_OF_RUBY) { |start| "#{start} #{Hooks::FLAG}" }] if is_ruby
        else
          at = words.first(2) == %w[bundle exec] ? 2 : 0
          is_ruby = File.basename(words[at].to_s).b.match?(/\Aruby[\d.]*\z/)
          words = words.dup.insert(at + 1, Hooks::FLAG) if is_ruby
        end
        check(line, is_ruby && !line.match?(/&&|\|\||[;\n]\s*(?:\S+\s+)*?#{RUBY}\s/))
        words
      end

      def check(line, has_flag)
        loses_flag = !has_flag && (drops?(line, "RUBYOPT") || (line.include?("ruby") && line.match?(IGNORES_RUBYOPT)))
        return unless loses_flag || drops?(line, "RUBYLIB") || line.match?(DROPS_ALL)

        Hooks.unfollowed("a command of the task drops RUBYOPT or RUBYLIB, so its tests would not be seen; " \
                         "set them in ENV, or keep what they hold: #{line[0, 200].force_encoding(Encoding::UTF_8).scrub}")
      end

      def drops?(line, name)
        line.match?(/\b#{name}=|(?:\bunset|\s-u)[\s=]*(?:\w+\s+)*#{name}\b/) && !line.match?(/\$\{?#{name}\b|#{Hooks::FLAG}/)
      end
    end
  end

  Hooks.when_opened("Rake::Application") { Children.follow }
end
