name: Probate
description: Check untrusted Python bundles in a sandbox, or merge the shards of such a check
inputs:
  bundles:
    description: Bundle folders, one on each line
  list:
    description: A file with a bundle on each line, then perhaps a tab and its suite
  suite:
    description: The suite for bundles that name none; the default is the built-in one
  shard:
    description: K/N, to check one part of the bundles
  state:
    description: A folder of private state
  without-state:
    description: true, to leave out the probes that need state
  with:
    description: Further import roots, one on each line
  skip:
    description: Probes to leave out, one on each line
  merge:
    description: Merge the summary.json files beneath this folder, and check nothing
  out:
    description: The folder for records, the summary and the reports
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
