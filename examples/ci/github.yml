name: Probate
on: [push, pull_request]
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: OWNER/probate@COMMIT
        with:
          archive: ${{ vars.PROBATE_ARCHIVE }}
          archive-sha256: ${{ vars.PROBATE_ARCHIVE_SHA256 }}
          list: bundles.txt
          shard: ${{ matrix.shard }}/4
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: probate-${{ matrix.shard }}
          path: probate-out

  # Make this the required check. It runs even if a shard did not, and then fails.
  merge:
    needs: check
    if: ${{ always() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: probate-*
          path: shards
      - uses: OWNER/probate@COMMIT
        with:
          archive: ${{ vars.PROBATE_ARCHIVE }}
          archive-sha256: ${{ vars.PROBATE_ARCHIVE_SHA256 }}
          merge: shards
