#!/bin/sh
# Usage: run.sh BINARY [CLIENT[:SCENARIO]...]     CLIENT: claude, codex, gemini, copilot, kimi, opencode, opencode2, sdk
# Tries BINARY with the real agents (by default all), offline, against a mock model. Linux only; no account is needed.
# Clients are kept in $AGENT_CLIENTS. After a failure the scratch folder stays, with each request log and screen.
set -eu
if [ ! -f "${1-}" ] || [ ! -x "$1" ]; then
  echo "usage: $0 BINARY [CLIENT[:SCENARIO]...]" >&2
  exit 2
fi
binary=$(realpath "$1")
shift
[ $# -gt 0 ] || set -- claude codex gemini copilot kimi opencode opencode2 sdk
here=$(dirname "$(realpath "$0")")
clients=$(realpath -m "${AGENT_CLIENTS:-$HOME/.cache/agent-clients}")
PATH=$clients/node/bin:$PATH:/usr/sbin:/sbin
for program in git ip mount python3 tmux unshare; do
  command -v $program >/dev/null || { echo "$program is needed; install it" >&2; exit 2; }
done
mkdir -p "$clients"
for client; do
  sh "$here/install.sh" "$clients" "${client%%:*}"
done

# A version manager's shim would not work in an empty environment.
python=$(python3 -c 'import sys; print(sys.executable)')
node=$(node -p process.execPath)
scratch=$(mktemp -d)
# Node's own folder may hold a `routines`, which would hide a missing one.
mkdir "$scratch/bin"
ln -s "$node" "$scratch/bin/node"
# A rebuild during the run must not change what is tested.
cp "$binary" "$scratch/routines"
[ "$(id -u)" = 0 ] || as_root=--map-root-user

began=$(date +%s)
failed=
for client; do
  # The network namespace has only loopback; the PID namespace ends whatever a client leaves running.
  unshare ${as_root:+"$as_root"} --net --pid --mount-proc --kill-child sh -c 'ip link set lo up && "$@"; exit $?' sh \
    env -i PATH="$scratch/bin:/usr/bin:/bin" "$python" -B -u "$here/checks.py" "$client" "$clients" "$scratch" ||
    failed="$failed $client"
done
if [ -n "$failed" ]; then
  echo "failed:$failed; logs are in $scratch"
  exit 1
fi
rm -rf "$scratch"
echo "all passed in $(($(date +%s) - began)) s"
