"""For each agent: how to point it at the mock, and what its user approves. Nothing here wires up `routines`."""

import json
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from clone import Clone, write_json

KEY = "not-a-real-key-only-for-the-mock"
# The clients whose hooks can tell that no person is there.
TELL_HEADLESS = ("claude", "opencode")


@dataclass
class Client:
    headless: list[str]  # The prompt goes last.
    interactive: list[str]
    ready: str  # On the screen once it takes input.
    shows_line: bool = True  # Whether it has a channel for the person's line.


def claude(installed: Path, clone: Clone, url: str) -> Client:
    program = f"{installed}/claude-codex/node_modules/.bin/claude"
    clone.env.update(
        ANTHROPIC_BASE_URL=url,
        ANTHROPIC_API_KEY=KEY,
        CLAUDE_CODE_TMPDIR=clone.env["TMPDIR"],
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        DISABLE_AUTOUPDATER="1",
        DISABLE_ERROR_REPORTING="1",
        DISABLE_TELEMETRY="1",
    )
    settings = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]]},
        "projects": {str(clone.root): {"hasTrustDialogAccepted": True}},
    }
    write_json(clone.home / ".claude.json", settings)
    approved = {"enabledMcpjsonServers": ["routines"], "permissions": {"allow": ["mcp__routines"]}}
    write_json(clone.home / ".claude/settings.json", approved)
    # The default permission mode asks a server that the mock does not imitate.
    return Client([program, "-p"], [program, "--permission-mode", "manual"], "❯")


def codex(installed: Path, clone: Clone, url: str) -> Client:
    program = f"{installed}/claude-codex/node_modules/.bin/codex"
    config = clone.home / ".codex/config.toml"
    config.parent.mkdir()
    clone.env.update(CODEX_HOME=str(config.parent), MOCK_KEY=KEY)
    config.write_text(f"""
        model = "mock-model"
        model_provider = "mock"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features = {{ plugins = false, daemon_updates = false }}
        model_providers.mock = {{ name = "mock", base_url = "{url}/v1", env_key = "MOCK_KEY", wire_api = "responses" }}
        projects.{json.dumps(str(clone.root))}.trust_level = "trusted"
    """)
    # Its review screen stores a hash for each approved hook; its app server tells us the hashes.
    pipe = subprocess.PIPE
    command = ["timeout", "60", program, "app-server"]
    with subprocess.Popen(
        command, cwd=clone.root, env=clone.env, stdin=pipe, stdout=pipe, stderr=pipe, text=True
    ) as server:
        assert server.stdout
        steps = {
            "initialize": {"clientInfo": {"name": "test", "version": "0"}},
            "hooks/list": {"cwds": [str(clone.root)]},
        }
        for method, params in steps.items():
            print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
            reply = next(message for message in map(json.loads, server.stdout) if message.get("id") == method)
        server.communicate()
    with config.open("a") as file:
        for hook in reply["result"]["data"][0]["hooks"]:
            print(f'hooks.state.{json.dumps(hook["key"])}.trusted_hash = "{hook["currentHash"]}"', file=file)
    return Client([program, "exec"], [program, "--no-daemon"], "mock-model")


def gemini(installed: Path, clone: Clone, url: str) -> Client:
    command = [f"{installed}/gemini/node_modules/.bin/gemini", "-m", "gemini-2.5-flash"]
    clone.env.update(GEMINI_API_KEY=KEY, GOOGLE_GEMINI_BASE_URL=url)
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    write_json(clone.home / ".gemini/settings.json", settings)
    write_json(clone.home / ".gemini/trustedFolders.json", {str(clone.root): "TRUST_FOLDER"})
    return Client([*command, "-p"], [*command, "--approval-mode=yolo"], "Type your message")


def copilot(installed: Path, clone: Clone, url: str) -> Client:
    program = f"{installed}/copilot/node_modules/.bin/copilot"
    clone.env.update(
        COPILOT_OFFLINE="true",
        COPILOT_AUTO_UPDATE="false",
        COPILOT_MODEL="mock",
        COPILOT_PROVIDER_BASE_URL=f"{url}/v1",
        COPILOT_PROVIDER_API_KEY=KEY,
        XDG_CACHE_HOME=f"{installed}/cache",  # It unpacks itself there, which is slow.
    )
    write_json(clone.home / ".copilot/config.json", {"trustedFolders": [str(clone.root)]})
    return Client([program, "-p"], [program, "--allow-tool=routines"], "commands")


def kimi(installed: Path, clone: Clone, url: str) -> Client:
    program = f"{installed}/kimi/node_modules/.bin/kimi"
    clone.env.update(
        KIMI_MODEL_NAME="mock",
        KIMI_MODEL_API_KEY=KEY,
        KIMI_MODEL_PROVIDER_TYPE="openai",
        KIMI_MODEL_BASE_URL=f"{url}/v1",
        KIMI_DISABLE_TELEMETRY="1",
        KIMI_CODE_NO_AUTO_UPDATE="1",
        KIMI_CODE_TRUST_WORKSPACE="1",
    )
    # By design its user-level hooks never call a binary in a clone, so only its MCP server uses that one.
    if clone.binary.is_relative_to(clone.root):
        (clone.work / "bin").mkdir()
        shutil.copy(clone.binary, clone.work / "bin")
    return Client([program, "-p"], [program, "--auto"], "context:", shows_line=False)


def opencode(installed: Path, clone: Clone, url: str) -> Client:
    program = f"{installed}/opencode/node_modules/.bin/opencode"
    clone.env.update(
        OPENCODE_DISABLE_AUTOUPDATE="1",
        OPENCODE_DISABLE_MODELS_FETCH="1",
        OPENCODE_DISABLE_DEFAULT_PLUGINS="1",
        # Before it loads a plugin it tries to install the plugin types, which ours do not need.
        npm_config_offline="true",
    )
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": {"mock-model": {}},
    }
    settings = {"model": "mock/mock-model", "provider": {"mock": provider}}
    write_json(clone.home / ".config/opencode/opencode.json", settings)
    return Client([program, "run"], [program], "mock-model")


def opencode2(installed: Path, clone: Clone, url: str) -> Client:
    """It reads the settings of version 1."""
    ready = opencode(installed, clone, url).ready
    program = f"{installed}/opencode2/node_modules/.bin/opencode"
    return Client([program, "run", "--standalone"], [program, "--standalone"], ready, shows_line=False)


CLIENTS: dict[str, Callable[[Path, Clone, str], Client]] = {
    setup.__name__: setup for setup in (claude, codex, gemini, copilot, kimi, opencode, opencode2)
}
