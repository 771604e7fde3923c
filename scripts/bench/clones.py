"""Scratch clones that hold the same checks for routines and for each peer."""

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from timing import Job

NOW = "2027-01-04T08:00:00Z"


class Clone:
    def __init__(self, base: Path, name: str, binary: str, checks: int, command: list[str] | None = None) -> None:
        self.root, self.binary = base / name, binary
        self.env = {"PATH": os.environ["PATH"], "HOME": str(base / "home"), "TZ": "America/New_York"}
        self.env |= {"ROUTINES_NOW": NOW, "GIT_CONFIG_NOSYSTEM": "1"}
        (base / "home").mkdir(exist_ok=True)
        (self.root / "docs").mkdir(parents=True)
        true = shutil.which("true") or "/bin/true"
        names = [f"check-{number}" for number in range(checks)]
        routines = [
            {"name": name, "cadence": "daily", "timeout_s": 60, "command": command or [true], "why": "Measure it"}
            for name in names
        ]
        self.write("docs/routines.json", json.dumps({"handoff": {"limits": {"justfile": 10**7}}, "routines": routines}))
        self.write("justfile", f"all: {' '.join(names)}\n" + "".join(f"{name}:\n    @{true}\n" for name in names))
        self.write("lefthook.yml", json.dumps({"checks": {"commands": {name: {"run": true} for name in names}}}))
        how = {"entry": true, "language": "system", "always_run": True, "pass_filenames": False}
        hooks = [{"id": name, "name": name, **how} for name in names]
        self.write(".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": hooks}]}))
        self.write(".gitignore", "/build/\n")
        self.git("init", "-q")
        self.commit()

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def git(self, *arguments: str) -> None:
        settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
        subprocess.run(["git", *settings, *arguments], cwd=self.root, env=self.env, check=True)

    def commit(self) -> None:
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "Add the checks")

    def make_gates(self) -> None:
        registry = json.loads((self.root / "docs/routines.json").read_text())
        for routine in registry["routines"]:
            routine["gate"] = True
        self.write("docs/routines.json", json.dumps(registry))

    def plant(self, count: int, cron: str = "0 9 * * 1-5", created_ms: int = 1799049600000) -> None:
        """Stores scheduled prompts, by default made at NOW."""
        for number in range(count):
            task = {"id": f"{number:08x}", "cron": cron, "prompt": "Look at the build. " * 10, "keep": True}
            self.write(f".git/routines/cron/{number:08x}.json", json.dumps(task | {"createdAt": created_ms}))

    def ours(self, words: str, *more: str) -> Job:
        payload = {"session_id": "bench", "cwd": str(self.root), "source": "startup", "prompt": "Carry on"}
        return Job([self.binary, *words.split(), *more], self.root, self.env, json.dumps(payload).encode())

    def hook(self, event: str, program: str) -> Job:
        """The shell command that `init` gave Claude Code for `event`, with `program` as the `routines` on PATH."""
        hooks = json.loads((self.root / ".claude/settings.json").read_text())["hooks"]
        commands = [hook["command"] for groups in hooks.values() for group in groups for hook in group["hooks"]]
        command = next(command for command in commands if f"hook claude {event}" in command)
        folder = Path(tempfile.mkdtemp(dir=self.root.parent))
        (folder / "routines").symlink_to(program)
        env = self.env | {"PATH": f"{folder}:{self.env['PATH']}", "CLAUDE_PROJECT_DIR": str(self.root)}
        return replace(self.ours(""), argv=["/bin/sh", "-c", command], env=env)

    def install_hooks(self) -> None:
        """With the binary on PATH, so that hooks call it by name."""
        env = self.env | {"PATH": f"{Path(self.binary).parent}:{self.env['PATH']}"}
        replace(self.ours("init --agent claude"), env=env).once()

    def peer(self, words: str) -> Job:
        program, *arguments = words.split()
        path = shutil.which(program)
        if not path:
            raise SystemExit(f"{program} is not on PATH")
        return Job([path, *arguments], self.root, self.env)
