#!/bin/sh
# Builds the release binary for a target and prints its path: build.sh [TARGET]
# Without a target it is this machine's artifact or, where Rust lacks that target, the host build.
set -eu
cd "$(dirname "$0")/.."

is_installed() { [ -d "$(rustc --print target-libdir --target "$1")" ]; }

host=$(rustc -vV | sed -n 's/^host: //p')
target=${1:-$(echo "$host" | sed 's/-linux-gnu$/-linux-musl/')}
if ! is_installed "$target"; then
  if [ $# -gt 0 ]; then
    rustup target add "$target" >&2
  else
    echo "Using the host build, $host. For the static binary: rustup target add $target" >&2
    target=$host
  fi
fi

# Nothing of this machine's paths or settings may reach the file, so that two builds are identical.
unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS
flags="'--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo'"
case $target in
  *-musl) flags="$flags, '--cfg=release_artifact', '-Clink-arg=--no-eh-frame-hdr', '-Clink-arg=-T.cargo/no-unwind-tables.ld'" ;;
esac
# Packed relocations save 35 KB. musl reads them from 1.2.4 on, which came with Rust 1.93.
case $target in
  *-musl) [ "$(rustc -V | cut -d. -f2)" -lt 93 ] || flags="$flags, '-Clink-arg=-zpack-relative-relocs'" ;;
esac
case $host:$target in
  *:aarch64-*-musl)
    # Rust makes a static PIE only for x86_64. It ships the start files of one for this target too.
    libraries=$(rustc --print target-libdir --target "$target")/self-contained
    flags="$flags, '-Clink-self-contained=no', '-Lnative=$libraries', '-Clink-args=-pie --no-dynamic-linker'"
    for file in rcrt1.o crti.o crtn.o; do flags="$flags, '-Clink-arg=$libraries/$file'"; done
    ;;
  *-linux-*:*-darwin)
    # Without Apple's tools. SDKROOT must hold stubs of the system's libraries, as dev-tools.sh lays them out.
    flags="$flags, '-Clinker=rust-lld', '-Clink-arg=--icf=all'"
    ;;
esac
case $target in
  *-darwin) flags="$flags, '--cfg=release_artifact', '-Cforce-unwind-tables=no', '-Clink-arg=-dead_strip_dylibs'" ;;
esac
# Inlining only small stack frames saves 20 KB.
flags="$flags, '-Cllvm-args=-inline-max-stacksize=32'"
folder=${CARGO_TARGET_DIR:-$PWD/target}/artifacts
cargo build --release --locked --target "$target" --target-dir "$folder" --config "target.$target.rustflags=[$flags]" >&2
echo "$folder/$target/release/routines"
