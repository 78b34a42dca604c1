name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v3
      - name: Allow the full-disk test its own mount namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: rustup toolchain install
      - run: .ci/run

  # Some frameworks that the Node library adapts to need a newer Node than it does.
  node-22:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install
      - run: .ci/sdk
      - name: Test the adapter on the AI SDK's version 7
        working-directory: sdk/node
        run: |
          npm install --no-save --ignore-scripts ai@7
          cd test/adapters
          npm install --no-save --ignore-scripts ai@7
          node --test ai-sdk.test.js

  other:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - name: Keep line ends, which the prompts and the expected results depend on
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install
      - run: cargo test --workspace --locked --no-fail-fast
      - name: Test the Node and Python libraries
        if: runner.os == 'macOS'
        run: .ci/sdk
