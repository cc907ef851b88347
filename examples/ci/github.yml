name: Probate
on: [push, pull_request]
permissions:
  contents: read

# Keep `tests`, `bundles` or both.
jobs:
  tests:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13.7"
      - run: pip install --editable . pytest
      - uses: OWNER/probate@COMMIT
        with:
          archive: ${{ vars.PROBATE_ARCHIVE }}
          archive-sha256: ${{ vars.PROBATE_ARCHIVE_SHA256 }}
          command: pytest -q
          shard: ${{ matrix.shard }}/4
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: tests-${{ matrix.shard }}
          path: probate-out

  bundles:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/probate@COMMIT
        with:
          archive: ${{ vars.PROBATE_ARCHIVE }}
          archive-sha256: ${{ vars.PROBATE_ARCHIVE_SHA256 }}
          list: bundles.txt
          shard: ${{ matrix.shard }}/4
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: bundles-${{ matrix.shard }}
          path: probate-out

  # Make this the required check. It runs even if a shard did not, and then fails.
  merge:
    needs: [tests, bundles]
    if: ${{ always() }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        of: [tests, bundles]
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: ${{ matrix.of }}-*
          path: shards
      - uses: OWNER/probate@COMMIT
        with:
          archive: ${{ vars.PROBATE_ARCHIVE }}
          archive-sha256: ${{ vars.PROBATE_ARCHIVE_SHA256 }}
          merge: shards
