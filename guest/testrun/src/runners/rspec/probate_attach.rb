# frozen_string_literal: true

# Each Ruby beneath Rake requires this. The first that is RSpec gets the reporter, and any other run of tests is reported.

require_relative "probate_process"

module Probate
  unfollowed = lambda do |what|
    require_relative "probate_report"
    report = Report.new(File.join(Hooks::FOLDER, "file-#{$$}-#{Hooks.other_reports}.jsonl"))
    report.emit(:stopped, id: "the task also starts #{what}; give each run a command of its own")
    report.close
  end

  Hooks.when_opened("RSpec::Core::Runner") do
    # A Rakefile may load RSpec too.
    next unless File.basename($PROGRAM_NAME) == "rspec"

    Hooks.tests_start
    begin
      # Rake can run tasks at once, and only one can make this.
      Dir.mkdir(File.join(File.dirname(__dir__), "tmp", "first-rspec"))
      ARGV.unshift("--require=#{File.join(__dir__, 'probate_rspec.rb')}")
    rescue Errno::EEXIST
      unfollowed["RSpec a second time"]
    end
  end
  { "Minitest::Test" => "Minitest", "Test::Unit::TestCase" => "test-unit" }.each do |name, runner|
    # Rake may load one for its task, and RSpec for its assertions.
    next if %w[rake rspec].include?(File.basename($PROGRAM_NAME))

    # What `ruby -r` names is loaded before this file.
    Object.const_defined?(name) ? unfollowed[runner] : Hooks.when_opened(name) { unfollowed[runner] }
  end
end
