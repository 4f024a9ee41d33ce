name: ci
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - run: rustup default 1.100
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v5
        with:
          path: ~/.cache/keyless
          key: harnesses-${{ hashFiles('verify/pins.yaml') }}
      - name: Allow user namespaces, which keep harnesses off the network
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run
