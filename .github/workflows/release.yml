# Builds a release, and tries its command line and library on real Windows and macOS machines. NOT YET RUN.
# It publishes nothing: the archives are artifacts of the run.
name: Release archives

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  archives:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/dist
      - uses: actions/upload-artifact@v4
        with:
          name: myoform
          path: dist

  try:
    needs: archives
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: windows-2022, platform: windows-x86_64, unpack: 7z x }
          - { runner: macos-15, platform: macos-aarch64, unpack: tar -xf }
          - { runner: macos-15-intel, platform: macos-x86_64, unpack: tar -xf }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: myoform
      - shell: bash
        run: |
          ${{ matrix.unpack }} myoform-sdk-*-${{ matrix.platform }}.*
          cd myoform-sdk-*/
          bin/myoform doctor
          bin/myoform demo
