name: Release

# A version tag makes a draft release. A manual run only builds.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  source:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal -c clippy -c rustfmt && rustup default 1.95
      - name: Check that the tag, the binary and the plugin have one version
        if: github.ref_type == 'tag'
        run: |
          binary=$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[] | select(.name == "hedgerow").version')
          plugin=$(jq -r .version plugin/.claude-plugin/plugin.json)
          if [ "$GITHUB_REF_NAME" != "v$binary" ] || [ "$plugin" != "$binary" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, the binary $binary and the plugin $plugin."
            exit 1
          fi
      - run: .ci/checks
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v7
        with:
          name: source
          path: dist
          if-no-files-found: error

  wheels:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          manylinux: "2014"
          args: --release --out dist
      - name: Install the wheel and run the demo
        run: |
          python -m pip install --no-index dist/*.whl
          cd "$RUNNER_TEMP"
          hedgerow demo
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  binaries:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET" && rustup default 1.95
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y musl-tools
      - uses: taiki-e/install-action@v2
        with:
          tool: cargo-dist@0.34.0
      - run: .ci/dist --artifacts=local --target "$TARGET" --output-format=json >"$TARGET-dist-manifest.json"
      - run: '"target/$TARGET/dist/hedgerow" demo'
      - run: mv "$TARGET-dist-manifest.json" target/distrib
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: |
            target/distrib/hedgerow-${{ matrix.target }}.*
            target/distrib/*-dist-manifest.json
          if-no-files-found: error

  wine:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - run: .ci/windows

  release:
    if: github.ref_type == 'tag'
    needs: [source, wheels, binaries, wine]
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: taiki-e/install-action@v2
        with:
          tool: cargo-dist@0.34.0
      - uses: actions/download-artifact@v8
        with:
          path: target/distrib
          merge-multiple: true
      - run: .ci/dist --artifacts=global --tag "$GITHUB_REF_NAME"
      - env:
          GH_TOKEN: ${{ github.token }}
        working-directory: target/distrib
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes hedgerow-* sha256.sum
