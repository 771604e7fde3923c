"""Runs each committed hook in PowerShell, where it must do nothing, and in POSIX shells: check_shells.py BINARY"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".github/hooks/routines.json",
    "cursor": ".cursor/hooks.json",
}
# How agents hand a command to PowerShell: as it is, as Gemini does, and in Cursor's two ways.
WRAPPINGS = [
    "COMMAND",
    "COMMAND; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }",
    "'{}' | & { $input | COMMAND }",
    "@'\n{}\n'@ | & COMMAND",
]
# Windows PowerShell 5.1 cannot parse these operators.
NEWER_TOKENS = """$tokens = $null
$null = [Management.Automation.Language.Parser]::ParseInput($env:HOOK, [ref]$tokens, [ref]$null)
$tokens | Where-Object Kind -Match 'AndAnd|OrOr|Question'"""


def expect(output: str, words: list[str], clone: Path, **more: str) -> None:
    env = {"PATH": os.environ["PATH"], "HOME": str(clone.parent), "CLAUDE_PROJECT_DIR": str(clone), **more}
    env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    env |= {name: value for name, value in os.environ.items() if name.startswith("DOTNET_")}
    ended = subprocess.run(words, cwd=clone, env=env, input="{}", capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, output, ""), ended


def check_powershell(command: str, wrappings: list[str], clone: Path) -> None:
    powershell = ["pwsh", "-NoProfile", "-NonInteractive", "-Command"]
    for wrapping in wrappings:
        expect("", [*powershell, wrapping.replace("COMMAND", command)], clone)
    expect("", [*powershell, NEWER_TOKENS], clone, HOOK=command)


def check_posix(command: str, program: Path, clone: Path) -> None:
    """With the program missing, answering, and built for another platform."""
    call = re.findall(r"hook \w+ \w+", command)[-1]
    path = f"{clone}/bin:{os.environ['PATH']}"
    cases = [(b"", ""), (b'#!/bin/sh\necho "$*"; cat\n', f"{call}\n{{}}")]
    if not call.endswith("idle"):
        cases.append((b"\xcf\xfa\xed\xfe\0(", ""))
    for content, output in cases:
        program.unlink(missing_ok=True)
        if content:
            program.write_bytes(content)
            program.chmod(0o755)
        for shell in ("sh", "dash", "bash", "zsh"):
            expect(output, [shell, "-c", command], clone, PATH=path)
    program.unlink()


def check_clone(binary: str, clone: Path, in_clone: str | None) -> None:
    program = clone / (in_clone or "bin/routines")
    program.parent.mkdir(parents=True)
    expect("", ["git", "init", "-q"], clone)
    init = [binary, "init", *(f"--agent={agent}" for agent in SETTINGS), *(["--bin", in_clone] if in_clone else [])]
    subprocess.run(init, cwd=clone, env={"HOME": str(clone.parent)}, capture_output=True, check=True)
    for agent, path in SETTINGS.items():
        hooks = []
        for groups in json.loads((clone / path).read_text())["hooks"].values():
            for group in groups:
                hooks += group.get("hooks", [group])
        for hook in hooks:
            command = hook.get("command") or hook["bash"]
            if own := hook.get("commandWindows") or hook.get("powershell"):
                check_powershell(own, WRAPPINGS[:1], clone)
            else:
                check_powershell(command, WRAPPINGS, clone)
            check_posix(command, program, clone)
        print(f"ok {agent}: {len(hooks)} hooks that call {in_clone or 'routines'}", flush=True)


if __name__ == "__main__":
    assert not shutil.which("routines"), "take routines off PATH: the hooks are also tried without it"
    with tempfile.TemporaryDirectory() as scratch:
        check_clone(os.path.abspath(sys.argv[1]), Path(scratch, "on-path"), None)
        check_clone(os.path.abspath(sys.argv[1]), Path(scratch, "in-clone"), "it's $(a) b/routines")
