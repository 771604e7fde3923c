#!/bin/sh
# Installs routines from a release, after checking its checksum.
set -eu

usage="usage: install.sh --from LOCATION [--to FOLDER | --clone FOLDER [--all]]
  --from LOCATION  The URL or folder of one release, which holds SHA256SUMS
  --to FOLDER      Where to put the binary (default ~/.local/bin)
  --clone FOLDER   Put it in that clone, as bin/routines
  --all            With --clone: every platform's binary, behind a launcher"

# The launcher must choose as the installer does, so this text serves both.
# shellcheck disable=SC2016
choose_target='case $(uname -sm) in
  "Linux x86_64") target=x86_64-unknown-linux-musl ;;
  "Linux aarch64" | "Linux arm64") target=aarch64-unknown-linux-musl ;;
  "Darwin arm64") target=aarch64-apple-darwin ;;
  "Darwin x86_64") target=x86_64-apple-darwin ;;
  *) echo "routines: there is no binary for $(uname -sm); on Windows, use WSL" >&2; exit 126 ;;
esac'

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit 1
}

fetch() {
  case $from in
    http://* | https://*)
      if command -v curl >/dev/null; then curl -fsSL --retry 2 "$from/$1"; else wget -q -O - "$from/$1"; fi
      ;;
    *) cat -- "$from/$1" ;;
  esac >"$staging/$1" || fail "cannot get $from/$1"
}

checksum() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c 1-64
}

# The name and checksum of each binary in the release.
binaries() {
  tr -d '\r' <"$staging/SHA256SUMS" | sed -n 's/^\([0-9a-f]\{64\}\) [ *]\(routines-[a-z0-9_-]*\)$/\2 \1/p'
}

fetch_binary() {
  expected=$(binaries | sed -n "s/^$1 //p")
  [ -n "$expected" ] || fail "the release at $from has no $1"
  fetch "$1"
  [ "$(checksum <"$staging/$1")" = "$expected" ] || fail "$1 does not match its checksum; nothing was installed"
  chmod 755 "$staging/$1"
}

from='' folder='' clone='' all='' target=''
while [ $# -gt 0 ]; do
  case $1 in
    --from | --to | --clone)
      [ $# -gt 1 ] || fail "$1 needs a value"
      case $1 in --from) from=${2%/} ;; --to) folder=$2 ;; *) clone=$2 ;; esac
      shift
      ;;
    --all) all=yes ;;
    -h | --help) echo "$usage" && exit ;;
    *) fail "unknown argument $1; see --help" ;;
  esac
  shift
done
[ -n "$from" ] || fail "$usage"
if [ -n "$clone" ]; then
  [ -z "$folder" ] || fail "give --to or --clone, not both"
  [ -d "$clone" ] || fail "$clone is not a folder"
  folder=$clone/bin
else
  [ -z "$all" ] || fail "--all needs --clone"
  folder=${folder:-$HOME/.local/bin}
fi
[ ! -d "$folder/routines" ] || fail "$folder/routines is a folder"

# Staged on the same disk, so that each file arrives by one rename, and only after all have been checked.
mkdir -p -- "$folder"
folder=$(CDPATH='' cd -- "$folder" && pwd)
staging=$(mktemp -d "$folder/.routines.XXXXXX")
trap 'rm -rf "$staging"' EXIT
trap 'exit 1' HUP INT TERM
fetch SHA256SUMS
if [ -n "$all" ]; then
  names=$(binaries | cut -d ' ' -f 1)
  [ -n "$names" ] || fail "the release at $from has no binaries"
  for name in $names; do fetch_binary "$name"; done
  # shellcheck disable=SC2016
  printf '#!/bin/sh\n# Starts the routines binary for this machine.\n%s\n%s\nexec "$self-$target" "$@"\n' "$choose_target" \
    'if [ -L "$0" ]; then self=$(readlink -f "$0"); else self=$0; fi' >"$staging/routines"
  chmod 755 "$staging/routines"
  mv -f "$staging"/routines-* "$folder/"
else
  eval "$choose_target"
  fetch_binary "routines-$target"
  mv "$staging/routines-$target" "$staging/routines"
fi
mv -f "$staging/routines" "$folder/routines"

printf 'Installed %s\n' "$folder/routines"
case $clone:$PATH: in
  :"$folder":* | :*:"$folder":*) echo "Next, in a clone: routines init" ;;
  :*) printf 'Add %s to PATH; then, in a clone: routines init\n' "$folder" ;;
  *) echo "Next, in that clone: bin/routines init" ;;
esac
