# Builds the archives of a release on three systems, and tries the command line of each. NOT YET RUN.
# It publishes nothing: the archives are artifacts of the run.
name: Release archives

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archives:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The C library of Rocky Linux 8, the oldest that studios run.
          - runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
            python: python3.11
          - runner: windows-2022
            python: python
          - runner: macos-15
            python: python3
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - run: cargo xtask dist --python ${{ matrix.python }}
      - name: Try the command line and the library
        run: |
          target/dist/myoform-sdk-*/bin/myoform doctor
          target/dist/myoform-[0-9]*/myoform demo -o "$RUNNER_TEMP/demo"
      - uses: actions/upload-artifact@v4
        with:
          name: myoform-${{ runner.os }}
          path: dist
