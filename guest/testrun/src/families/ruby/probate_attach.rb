# frozen_string_literal: true

# Each Ruby beneath Rake or Rails requires this. It loads the reporter into those that load a runner.

require_relative "probate_process"

module Probate
  reporter = File.read(File.join(__dir__, "reporter")).chomp
  attach = proc { require_relative reporter }
  %w[Minitest::Test Test::Unit::TestCase].each { |name| Hooks.when_opened(name, &attach) }
  Hooks.when_opened("RSpec::Core::Runner") do
    attach.call
    REPORT.emit(:stopped, id: "the task also starts RSpec; give each runner a command of its own")
  end
  # These are meant to run tests, however early they end.
  attach.call if File.basename($PROGRAM_NAME) == "rake_test_loader.rb"
  Hooks.when_opened("Rails::Command::TestCommand", &attach)
end
