name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - run: rustup default 1.100
      - name: The tag is the one that check-kit prints
        shell: bash
        run: cargo run --locked --bin check-kit -- --release | tee /dev/stderr | grep -Fx "$GITHUB_REF_NAME"
      - run: scripts/check-installs
  wheel:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist
          rust-toolchain: "1.100"
          manylinux: "2_28"
      - name: Try the wheel outside the checkout
        run: |
          python3 -m venv "$RUNNER_TEMP/tried"
          "$RUNNER_TEMP/tried/bin/pip" install dist/*.whl
          cd "$RUNNER_TEMP"
          tried/bin/mock run -- true
          tried/bin/verify l7 --strict
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl
  publish:
    needs: [gate, wheel]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/*.whl --repo "$GITHUB_REPOSITORY" --generate-notes
