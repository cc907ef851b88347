# frozen_string_literal: true

# Each Ruby beneath Rake or Rails requires this. It loads the reporter into those that load a runner.

require_relative "probate_children"

module Probate
  reporter = File.read(File.join(__dir__, "reporter")).chomp
  attach = proc { require_relative reporter }
  runners = %w[Minitest::Test Test::Unit::TestCase]
  early = runners.find { |name| Hooks.existing(name) }
  if early
    Hooks.unfollowed("`ruby -r` loaded #{early} before the reporter; require it in a file, or start Ruby with Rake's `ruby`")
  else
    runners.each { |name| Hooks.when_opened(name, &attach) }
    # These are meant to run tests, however early they end.
    attach.call if File.basename($PROGRAM_NAME) == "rake_test_loader.rb"
    Hooks.when_opened("Rails::Command::TestCommand", &attach)
  end
  Hooks.when_opened("RSpec::Core::Runner") do
    Hooks.unfollowed("the task also starts RSpec; give each runner a command of its own")
  end
end
