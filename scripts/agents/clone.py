"""A new user's machine: an empty home, and an empty git repository."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from model import Json


def write_json(path: Path, value: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


class Clone:
    def __init__(self, work: Path, binary: Path, in_clone: bool) -> None:
        self.work, self.home = work, work / "home"
        self.root = work / ("Ann's project" if in_clone else "project")
        self.binary = (self.root if in_clone else work) / "bin/routines"
        for folder in (self.home, self.root, self.binary.parent, work / "tmp"):
            folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(binary, self.binary)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{work}/bin:{os.environ['PATH']}",
            "TMPDIR": str(work / "tmp"),
            "XDG_RUNTIME_DIR": str(work / "tmp"),
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
        }
        self.run("git", "init", "-q")

    def write_registry(self, scripts: dict[str, str], **fields: object) -> None:
        """A routine for each of the shell `scripts`, by name. All get the `fields`."""
        shared = {"cadence": "daily", "timeout_s": 300, "why": "A test", **fields}
        routines = [{"name": name, "command": ["sh", "-c", script], **shared} for name, script in scripts.items()]
        write_json(self.root / "docs/routines.json", {"routines": routines})

    def run(self, *command: str | Path, **variables: str) -> str:
        """The output of a command that must succeed."""
        done = subprocess.run(
            command,
            cwd=self.root,
            env=self.env | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=90,
            check=False,
        )
        if done.returncode:
            raise RuntimeError(
                f"{Path(command[0]).name} exited {done.returncode}: {(done.stdout + done.stderr)[-600:]}"
            )
        return done.stdout

    def schedule_due(self, prompt: str) -> None:
        earlier = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 5))
        self.run(self.binary, "cron", "create", "--in", "1s", prompt, ROUTINES_NOW=earlier)

    def remove_binary(self) -> None:
        for binary in (self.binary, self.work / "bin/routines"):
            binary.unlink(missing_ok=True)

    def is_running(self) -> bool:
        return (self.root / ".routines/run.lock").exists()
