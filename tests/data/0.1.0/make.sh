#!/bin/sh
# Has the 0.1.0 binary write the files beside this script. Usage: sh make.sh BINARY
#
# They get names that no agent loads. Only one thing is edited: the clone's path becomes /home/user/project.
set -eu
binary=$1
data=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin"
cp "$binary" "$scratch/bin/routines"

# A new clone and home, named $1.
enter() {
    home=$scratch/$1/home
    mkdir -p "$home/.kimi-code" "$scratch/$1/project/docs" "$data/$1"
    cd "$scratch/$1/project"
    git init -q --template= .
    cp "$data/registry.json" docs/routines.json
}

# Runs a command at the time $1, in an empty environment.
at() {
    now=$1
    shift
    env -i HOME="$home" PATH="$scratch/bin:/usr/bin:/bin" TZ=UTC ROUTINES_NOW="$now" "$@"
}

set_up_agents() {
    at 2026-03-02T08:00:00Z "$2" init --mcp --agent claude --agent codex --agent gemini --agent copilot --agent kimi
    cp .claude/settings.json "$data/$1/claude.txt"
    cp .codex/hooks.json "$data/$1/codex.txt"
    cp .codex/config.toml "$data/$1/codex-mcp.txt"
    cp .gemini/settings.json "$data/$1/gemini.txt"
    cp .github/hooks/routines.json "$data/$1/copilot.txt"
    cp "$home/.kimi-code/config.toml" "$data/$1/kimi.txt"
    cp .mcp.json "$data/$1/mcp.txt"
    cp AGENTS.md "$data/$1/paragraph.txt"
}

enter on-path
set_up_agents on-path routines
sed "s|$(pwd -P)|/home/user/project|" "$home/.config/routines/trusted.json" >"$data/trusted.json"
at 2026-03-02T08:00:00Z routines init --ci --agent claude
cp .github/workflows/routines.yml "$data/workflow.txt"

enter in-clone
mkdir bin
cp "$binary" bin/routines
set_up_agents in-clone bin/routines

# One record of `init` that holds only an empty list, and one that holds a key.
enter undo
mkdir .claude
echo '{"hooks": {"Stop": []}}' >.claude/settings.json
printf 'hooks = []\napi_key = "made-up-key"' >"$home/.kimi-code/config.toml"
at 2026-03-02T08:00:00Z routines init --agent claude --agent kimi
mkdir -p "$data/undo/init"
rm -f "$data/undo/init/"*
cp work/routines/init/* "$data/undo/init/"
cp .claude/settings.json "$data/undo/claude.txt"

# `skips` has a finding, and is then skipped: its finding stays unresolved.
enter state
at 2026-03-01T08:00:00Z routines run || true
touch offline
at 2026-03-02T08:00:00Z routines run || true
at 2026-03-02T08:00:00Z routines cron create '0 9 * * *' 'recurring'
at 2026-03-02T08:00:01Z routines cron create '30 9 * * *' 'kept' --keep
at 2026-03-02T08:00:02Z routines cron create '0 10 * * *' 'once' --once
at 2026-03-02T08:00:03Z routines cron create --in 3h 'delayed: "é"
second line'
at 2026-03-02T08:00:04Z routines cron create '0 12 * * *' 'pinned' --session mine
at 2026-03-02T09:20:00Z routines cron poll
at 2026-03-02T09:20:00Z routines status --json >"$data/status.json"
at 2026-03-02T09:20:00Z routines cron list --json >"$data/tasks.json"
rm -rf "${data:?}/state/"*
cp -R work/routines/state.json work/routines/logs work/routines/cron "$data/state/"
