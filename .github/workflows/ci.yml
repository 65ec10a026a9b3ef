name: CI

on:
  push:
    branches: [main]
  pull_request:
  # An advisory can appear while nothing here changes.
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal -c clippy -c rustfmt && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - run: .ci/dependencies
      - run: .ci/checks
      - run: .ci/evaluate
      - run: .ci/browser
      - run: .ci/release
      # The agent hosts run in namespaces of their own, which Ubuntu restricts by default.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      - run: .ci/hosts
      - run: .ci/connections

  advisories:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: EmbarkStudios/cargo-deny-action@v2
        with:
          rust-version: "1.95"
          arguments: --workspace --locked
          command: check advisories

  secrets:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      # A bare copy has no .gitleaks.toml or .gitleaksignore, so nothing here can excuse a finding.
      - name: Scan the whole history
        run: |
          git clone --quiet --mirror . "$RUNNER_TEMP/history"
          docker run --rm --volume "$RUNNER_TEMP/history:/history:ro" ghcr.io/gitleaks/gitleaks:v8.30.1 \
            git --ignore-gitleaks-allow --redact --verbose /history
