name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-latest }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-latest }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: make dist TARGETS="$TARGET"
      - name: Check the version
        run: test "$("dist/routines-$TARGET" --version)" = "routines ${GITHUB_REF_NAME#v}"
      - name: Test the artifact
        run: ROUTINES_TEST_BINARY="$PWD/dist/routines-$TARGET" cargo test --locked
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/routines-*

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Add the man page, the installer and the checksums
        run: |
          chmod +x dist/routines-*
          dist/routines-x86_64-unknown-linux-musl man > dist/routines.1
          cp scripts/install.sh dist/
          (cd dist && sha256sum routines* install.sh > SHA256SUMS)
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file docs/changelog.md dist/*
