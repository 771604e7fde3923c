#!/bin/sh
# Usage: install.sh FOLDER CLIENT...
# Puts each client in FOLDER at its pinned version, unless it is there, and a Node new enough to run them.
set -eu
clients=$1
shift
# From here npm cannot take the checkout for its project.
cd "$clients"
PATH=$clients/node/bin:$PATH

# Kimi Code sets the floor.
is_new='const [a, b] = process.versions.node.split(".").map(Number); process.exit(a * 1000 + b < 24015 ? 1 : 0)'
if ! node -e "$is_new" 2>/dev/null; then
  command -v micromamba >/dev/null || { echo "install Node 24.15 or later, or micromamba to fetch it" >&2; exit 2; }
  micromamba create -y -q -p "$clients/node" -c conda-forge 'nodejs>=24.15' >&2
  hash -r
fi

pin() { # SUBFOLDER PACKAGE VERSION [NPM_FLAG]
  if ! grep -qs "\"version\": \"$3\"" "$1/node_modules/$2/package.json"; then
    npm install --loglevel=error --no-audit --no-fund --save-exact --prefix "$clients/$1" ${4:+"$4"} "$2@$3" >&2
  fi
  echo "using $2 $3"
}

for client; do
  case $client in
    claude) pin claude-codex @anthropic-ai/claude-code 2.1.358 ;;
    codex) pin claude-codex @openai/codex 0.177.4 ;;
    gemini) pin gemini @google/gemini-cli 0.72.0 --ignore-scripts ;;
    copilot) pin copilot @github/copilot 1.0.102 --ignore-scripts ;;
    kimi) pin kimi @moonshot-ai/kimi-code 2.11.1 --ignore-scripts ;;
    opencode) pin opencode opencode-ai 1.19.5 ;;
    opencode2) pin opencode2 @opencode/cli 2.2.5 ;;
    sdk) pin sdk @modelcontextprotocol/client 2.6.0 --ignore-scripts ;;
    *) echo "unknown client $client; choose from claude, codex, gemini, copilot, kimi, opencode, opencode2, sdk" >&2; exit 2 ;;
  esac
done
