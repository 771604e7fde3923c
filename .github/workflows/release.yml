name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  # Pinned, so that a release can be built again to the byte. Packed relocations need 1.93 or later.
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Build
        timeout-minutes: 15
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
          make dist TARGETS="$TARGET"
      - name: Check the version and the size
        timeout-minutes: 1
        run: |
          test "$("dist/routines-$TARGET" --version)" = "routines ${GITHUB_REF_NAME#v}"
          test "$(($(wc -c < "dist/routines-$TARGET")))" -le 1048576
      - name: Test the artifact
        timeout-minutes: 20
        run: ROUTINES_TEST_BINARY="$PWD/dist/routines-$TARGET" cargo test --locked
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist/routines*
          if-no-files-found: error

  # Only a platform that passed has uploaded anything, and one that failed or hung holds no other back.
  publish:
    needs: build
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          path: passed
      - name: Add the installer and the checksums
        run: |
          mkdir dist
          find passed -type f -exec cp {} dist/ \;
          cp scripts/install.sh dist/
          cd dist
          sha256sum routines-* routines.1 install.sh > SHA256SUMS
      - name: Publish, or add what has passed on a second attempt
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if gh release view "$GITHUB_REF_NAME" > /dev/null 2>&1; then
            gh release upload "$GITHUB_REF_NAME" --clobber dist/*
          else
            gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file docs/changelog.md dist/*
          fi
