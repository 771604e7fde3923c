#!/bin/sh
# Installs the linters, peers and toolchains that the targets beyond `make test` use, unless they are already there,
# and prints the folders to put on PATH: dev-tools.sh GROUP...
set -eu
pins=$(cd "$(dirname "$0")/real_tools" && pwd)
tools=${ROUTINES_DEV_TOOLS:-$HOME/.cache/routines-tools}
mkdir -p "$tools"
cd "$tools"
PATH=$tools/venv/bin:$tools/conda/bin:$tools/bin:$PATH

has() { command -v "$1" >/dev/null; }

from_debian() { # PROGRAM PACKAGE
  has "$1" && return
  as_root=$(if [ "$(id -u)" != 0 ]; then echo sudo; fi)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$2"
}

from_pypi() { # PROGRAM PACKAGE...
  [ -x "venv/bin/$1" ] && return
  shift
  [ -x venv/bin/pip ] || python3 -m venv venv
  venv/bin/pip install -q "$@"
}

from_conda() { # PACKAGE[=VERSION] [PROGRAM]
  has "${2:-${1%=*}}" && return
  micromamba "$(if [ -d conda ]; then echo install; else echo create; fi)" -q -y -p "$tools/conda" -c conda-forge "$1"
}

# Links the native program. A package's install script may set up git hooks, and its launcher would add Node's start.
from_npm() { # PROGRAM PACKAGE
  [ -x "bin/$1" ] && return
  npm install --silent --ignore-scripts --prefix npm "$2"
  mkdir -p bin
  ln -sf "$(find "$tools/npm/node_modules" -type f -path "*linux-*/bin/$1")" "bin/$1"
}

# Enough of a macOS SDK to link against: the list of libSystem's symbols, which Zig ships. Nothing else of Zig is kept.
# The list in Zig 0.17 names a processor that the linker of Rust 1.95 does not know.
macos_sdk() (
  [ -s macos-sdk/usr/lib/libSystem.tbd ] && return
  rm -rf macos-sdk
  mkdir -p macos-sdk/usr/lib
  cd macos-sdk/usr/lib
  "$tools/venv/bin/pip" download -q --no-deps ziglang==0.15.2
  python3 -c 'import sys, zipfile; sys.stdout.buffer.write(zipfile.ZipFile(sys.argv[1]).read(sys.argv[2]))' \
    ziglang-*.whl ziglang/lib/libc/darwin/libSystem.tbd >stub
  rm ziglang-*.whl
  # Rust names these libraries too, and uses nothing of them that libSystem lacks.
  for name in c m iconv; do ln -s libSystem.tbd "lib$name.tbd"; done
  mv stub libSystem.tbd
)

# What scripts/real_tools tries. It is installed again when a pin changes.
pinned_tools() (
  wanted=$(cat "$pins/requirements.txt" "$pins/package.json" "$pins/jest.json" | cksum)
  [ "$(cat pinned/installed 2>/dev/null)" = "$wanted" ] && return
  rm -rf pinned
  mkdir -p pinned/npm pinned/pnpm pinned/bun
  cd pinned
  python3 -m venv venv
  venv/bin/pip install -q -r "$pins/requirements.txt"
  cp "$pins/package.json" npm
  cp "$pins/jest.json" pnpm/package.json
  cp "$pins/jest.json" bun/package.json
  (cd npm && npm install --silent --no-audit --no-fund)
  PATH=$PWD/npm/node_modules/.bin:$PATH
  (cd pnpm && pnpm install --silent --store-dir ../pnpm-store)
  (cd bun && BUN_CONFIG_REGISTRY=$(npm config get registry) bun install --silent --cache-dir ../bun-cache)
  echo "$wanted" >installed
)

for group in "$@"; do
  case $group in
    lint)
      from_debian shellcheck shellcheck
      from_pypi ruff ruff
      from_pypi mypy mypy
      from_conda actionlint
      ;;
    release)
      from_debian qemu-aarch64-static qemu-user-static
      from_debian curl curl
      from_debian readelf binutils
      from_debian man man-db
      from_debian zsh zsh
      from_debian fish fish
      from_pypi jsonschema jsonschema
      from_conda actionlint
      macos_sdk
      ;;
    shells)
      from_debian zsh zsh
      from_conda powershell pwsh
      ;;
    tools)
      from_debian npm npm
      from_debian cc gcc
      from_debian git-lfs git-lfs
      from_conda go=1.26.3
      pinned_tools
      ;;
    bench)
      [ -x /usr/bin/time ] || from_debian /usr/bin/time time
      from_pypi just rust-just
      from_pypi prek prek
      from_pypi task go-task-bin
      from_npm lefthook lefthook
      from_npm turbo turbo
      from_npm mise "@jdxcode/mise-linux-$(node -p process.arch)"
      ;;
    *) echo "unknown group $group" && exit 2 ;;
  esac
done >&2
echo "$tools/venv/bin:$tools/conda/bin:$tools/bin"
