# frozen_string_literal: true

# Each Ruby beneath Rake requires this. The first that is RSpec gets the reporter, and any other run of tests is reported.

require_relative "probate_children"

module Probate
  # Bundler changes it, when it loads a program into its own process.
  program = -> { File.basename($PROGRAM_NAME) }
  unfollowed = ->(what) { Hooks.unfollowed("the task also starts #{what}; give each run a command of its own") }
  # For a runner that may be loaded, and never used.
  when_called = lambda do |kind, method, what|
    is_reported = false
    kind.prepend(Module.new do
      define_method(method) do |*given, &block|
        unfollowed[what] unless is_reported || Hooks.testing?
        is_reported = true
        super(*given, &block)
      end
    end)
  end

  Hooks.when_opened("RSpec::Core::Runner") do |runner|
    next when_called[runner, :run_specs, "RSpec without the `rspec` command"] unless program.call == "rspec"

    Hooks.tests_start
    begin
      # Rake can run tasks at once, and only one can make this.
      Dir.mkdir(File.join(File.dirname(__dir__), "tmp", "first-rspec"))
      ARGV.unshift("--require=#{File.join(__dir__, 'probate_rspec.rb')}")
    rescue Errno::EEXIST
      unfollowed["RSpec a second time"]
    end
  end
  # Rake may load one for its task, and RSpec for its assertions.
  { "Minitest::Test" => ["Minitest", :before_setup], "Test::Unit::TestCase" => ["test-unit", :run_setup] }.each do |name, (runner, first)|
    Hooks.when_opened(name) { |kind| %w[rake rspec].include?(program.call) ? when_called[kind, first, runner] : unfollowed[runner] }
  end
end
