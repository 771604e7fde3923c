#!/bin/sh
# Fills dist/ with a binary for each target, the man page, the installer and their checksums: dist.sh TARGET...
set -eu
cd "$(dirname "$0")/.."

rm -rf dist
mkdir dist
for target in "$@"; do
  binary=$(sh scripts/build.sh "$target")
  cp "$binary" "dist/routines-$target"
done
native=$(sh scripts/build.sh)
"$native" man >dist/routines.1
cp scripts/install.sh dist/
cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *; else shasum -a 256 -- *; fi >.sums
mv .sums SHA256SUMS
ls -l
