#!/bin/sh
# Builds the empty program as the release binary is built, then runs the benchmark: run.sh BINARY [SECTION...]
set -eu
binary=$1
shift
target=$(basename "${binary%/release/routines}")
empty=${binary%/*}/empty
case $target in
  *-musl) ;;
  *) echo "The benchmark needs the static Linux build." >&2 && exit 2 ;;
esac
echo 'fn main() {}' | rustc - -o "$empty" --target "$target" -C opt-level=s -C lto -C panic=abort -C strip=symbols \
  -C linker=rust-lld
echo "$(uname -srm), $(nproc) cores; $(just --version), lefthook $(lefthook version), $(prek --version)"
echo "$(git --version), turbo $(TURBO_TELEMETRY_DISABLED=1 turbo --version), Task $(task --version), mise $(MISE_OFFLINE=1 mise --version 2>/dev/null)"
exec python3 -B "$(dirname "$0")/main.py" "$binary" "$empty" "$@"
