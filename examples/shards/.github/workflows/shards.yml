name: shards
on: [push, pull_request]
permissions:
  contents: read
env:
  WHEEL: ${{ vars.KEYLESS_WHEEL }}
jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: pipx install "$WHEEL"
      # The merge job determines the result, and rejects an incomplete shard.
      - run: verify checks.yaml --shard ${{ matrix.shard }}/3 --json >shard-${{ matrix.shard }}.jsonl
        continue-on-error: true
      - uses: actions/upload-artifact@v6
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.jsonl
  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - run: pipx install "$WHEEL"
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: verify merge shard-*.jsonl --strict --junit results.xml
