# Builds and checks every package for a tag. The result is an artifact of the run, and nothing is published.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # This one also builds the files that are the same for every platform, and runs every check.
          - { runner: ubuntu-24.04, build: "", check: "" }
          - { runner: ubuntu-24.04-arm, build: native, check: binary pipx uv npm-global wheel cold-start glibc }
          - { runner: macos-15, build: native, check: binary pipx uv npm-global wheel cold-start }
          - { runner: macos-15-intel, build: native, check: binary pipx uv npm-global wheel cold-start }
          - { runner: windows-2025, build: native, check: binary pipx uv npm-global wheel }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - name: Keep line ends, which the prompts depend on
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
        with:
          # Cargo cannot install from a shallow clone, as one check does.
          fetch-depth: 0
          persist-credentials: false
      - name: Compare the tag with the version
        run: |
          if ! grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml; then
            echo "the tag $GITHUB_REF_NAME is not the version in Cargo.toml" >&2
            exit 1
          fi
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - if: matrix.check == ''
        uses: mamba-org/setup-micromamba@v3
      - if: matrix.check == ''
        name: Allow the real agent hosts a network namespace of their own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: rustup toolchain install
      - run: release/build ${{ matrix.build }}
      - run: release/check ${{ matrix.check }}
      - uses: actions/upload-artifact@v6
        with:
          name: packages-${{ matrix.runner }}
          path: dist/memwit*
          if-no-files-found: error
          retention-days: 1

  gather:
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v7
        with:
          pattern: packages-*
          merge-multiple: true
          path: dist
      - run: sha256sum memwit* >SHA256SUMS
        working-directory: dist
      - uses: actions/upload-artifact@v6
        with:
          name: memwit-${{ github.ref_name }}
          path: dist
          if-no-files-found: error
