name: verify
on: [push, pull_request]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/cache@v5
        with:
          path: ~/.cache/keyless
          key: keyless-${{ vars.KEYLESS_WHEEL }}
      - name: Install Keyless
        env:
          WHEEL: ${{ vars.KEYLESS_WHEEL }}
        run: pipx install "${WHEEL:?set the repository variable KEYLESS_WHEEL}"
      - run: verify qualify checks.yaml --strict --html report.html
      - run: verify ledger checks.yaml --check
      - uses: actions/upload-artifact@v6
        if: failure()
        with:
          name: report
          path: report.html
