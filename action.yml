name: Probate
description: Run a project's tests and prove that they all ran, prove a change against its base, check untrusted Python bundles, or merge the shards of either
inputs:
  command:
    description: The project's test command, such as `pytest -q`; quotes work, and no shell reads it
  all:
    description: true, to run every suite of probate.toml in place of one command
  against:
    description: A revision to compare the change with, such as a pull request's base; check out with fetch-depth 0
  base-receipt:
    description: The folder of an earlier run of that base, which stands in for running it if it is there
  require-new-test:
    description: true, to ask that some test fails without the change
  hunks:
    description: true, to ask that some test notices each hunk of the code
  budget:
    description: The seconds that the hunks may take
  accept:
    description: Tests, files and hunks whose loss is intended, one on each line; take them from where the change cannot write
  root:
    description: The folder in which the tests run
  strict:
    description: true, to fail on a suspect
  failure-text:
    description: true, to add failure text and skip reasons to the reports
  durations:
    description: Folders of an earlier run by which to balance the shards, one on each line
  bundles:
    description: Bundle folders, one on each line
  list:
    description: A file with a bundle on each line, then perhaps a tab and its suite
  suite:
    description: The suite for bundles that name none; the default is the built-in one
  shard:
    description: K/N, to run one part of the tests or the bundles
  state:
    description: A folder of private state
  without-state:
    description: true, to leave out the probes that need state
  with:
    description: Further import roots, one on each line
  skip:
    description: Probes to leave out, one on each line
  merge:
    description: Merge the shards beneath this folder, and run nothing
  out:
    description: The folder for the evidence, the summary and the reports
    default: probate-out
  probate:
    description: An installed probate to use
  archive:
    description: The path or HTTPS address of a release archive; with neither this nor probate, it is built from source
  archive-sha256:
    description: The archive's SHA-256, which archive requires
outputs:
  status:
    description: pass, blocked, incomplete or refused
    value: ${{ steps.probate.outputs.status }}
runs:
  using: composite
  steps:
    # Inputs reach the shell through the environment alone, so none can become a command.
    - id: probate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/run"'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ALL: ${{ inputs.all }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_BASE_RECEIPT: ${{ inputs.base-receipt }}
        INPUT_REQUIRE_NEW_TEST: ${{ inputs.require-new-test }}
        INPUT_HUNKS: ${{ inputs.hunks }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_ACCEPT: ${{ inputs.accept }}
        INPUT_ROOT: ${{ inputs.root }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_FAILURE_TEXT: ${{ inputs.failure-text }}
        INPUT_DURATIONS: ${{ inputs.durations }}
        INPUT_BUNDLES: ${{ inputs.bundles }}
        INPUT_LIST: ${{ inputs.list }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_STATE: ${{ inputs.state }}
        INPUT_WITHOUT_STATE: ${{ inputs.without-state }}
        INPUT_WITH: ${{ inputs.with }}
        INPUT_SKIP: ${{ inputs.skip }}
        INPUT_MERGE: ${{ inputs.merge }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_PROBATE: ${{ inputs.probate }}
        INPUT_ARCHIVE: ${{ inputs.archive }}
        INPUT_ARCHIVE_SHA256: ${{ inputs.archive-sha256 }}
