# Builds the Maya module against Autodesk's devkits. NOT YET RUN: the devkits' addresses follow the pattern of
# Autodesk's earlier downloads, and using a devkit means accepting its licence.
name: Maya module

on:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        year: [2024, 2025, 2026, 2027]
        system:
          - { runner: ubuntu-24.04, devkit: Linux.tgz }
          - { runner: windows-2022, devkit: Windows.zip }
          - { runner: macos-15, devkit: Mac.dmg }
    runs-on: ${{ matrix.system.runner }}
    # Maya runs on the C library of Rocky Linux 8.
    container: ${{ matrix.system.devkit == 'Linux.tgz' && 'quay.io/pypa/manylinux_2_28_x86_64' || null }}
    env:
      YEAR: ${{ matrix.year }}
      DEVKIT: ${{ matrix.system.devkit }}
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - name: Get the devkit
        run: |
          mkdir -p build/devkit && cd build/devkit
          folder="https://autodesk-adn-transfer.s3-us-west-2.amazonaws.com/ADN+Extranet/M%26E/Maya/devkit+$YEAR"
          # A year's first devkit is tried first, since a plugin loads in that update and all later ones.
          for update in "" _1_Update _2_Update _3_Update; do
            if curl --fail --location --output "$DEVKIT" "$folder/Autodesk_Maya_$YEAR${update}_DEVKIT_$DEVKIT"; then break; fi
          done
          if [ "$DEVKIT" = Mac.dmg ]; then
            # The volume itself is the devkitBase folder.
            hdiutil attach "$DEVKIT" -mountpoint devkitBase
          else
            cmake -E tar xf "$DEVKIT"
          fi
      - name: Build
        run: |
          if [ "$DEVKIT" = Mac.dmg ]; then
            plugins/maya/universal-sdk build/sdk
          else
            cargo xtask install --prefix build/sdk
          fi
          cmake -S plugins/maya -B build/maya -DDEVKIT_LOCATION="$PWD/build/devkit/devkitBase" \
            -DCMAKE_PREFIX_PATH="$PWD/build/sdk"
          cmake --build build/maya --config Release
          cmake --install build/maya --config Release --prefix build/modules
      - uses: actions/upload-artifact@v4
        with:
          name: maya-${{ matrix.year }}-${{ runner.os }}
          path: build/modules

  merge:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/upload-artifact/merge@v4
        with:
          name: myoform-maya
          delete-merged: true
