name: Prove the change
on:
  pull_request:
  # To accept what a change loses, a maintainer starts this on its branch, and names each loss.
  workflow_dispatch:
    inputs:
      accept:
        description: Tests, files and hunks whose loss is intended, with a semicolon between them
permissions:
  contents: read

# A pull request can edit this file. Require it through a ruleset, or give .github a code owner.
jobs:
  change:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13.7"
      - run: pip install --editable . pytest
      - id: accepted
        run: printf 'names<<;\n%s\n;\n' "${NAMES//;/$'\n'}" >>"$GITHUB_OUTPUT"
        env:
          NAMES: ${{ inputs.accept }}
      - uses: OWNER/probate@COMMIT
        with:
          archive: ${{ vars.PROBATE_ARCHIVE }}
          archive-sha256: ${{ vars.PROBATE_ARCHIVE_SHA256 }}
          command: pytest -q
          against: origin/${{ github.base_ref || github.event.repository.default_branch }}
          hunks: true
          budget: 600
          accept: ${{ steps.accepted.outputs.names }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: change
          path: probate-out
