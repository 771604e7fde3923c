"""Scratch homes and git repositories, for the scripts that try a built binary."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]


class Failure(Exception):
    """A check did not hold."""


def expect(condition: object, complaint: str) -> None:
    """Unlike `assert`, this survives `python -O`."""
    if not condition:
        raise Failure(complaint)


class Report:
    """One line for each check. A failed check does not stop the others."""

    def __init__(self) -> None:
        self.total = self.failed = 0

    @contextmanager
    def check(self, title: str) -> Iterator[list[str]]:
        """Yields a list for remarks, which join the line."""
        remarks: list[str] = []
        verdict = "ok  "
        try:
            yield remarks
        except (Failure, OSError, ValueError, KeyError, subprocess.TimeoutExpired) as error:
            verdict = "FAIL"
            self.failed += 1
            remarks.append(" | ".join(f"{type(error).__name__}: {error}".removeprefix("Failure: ").splitlines()))
        self.total += 1
        print(verdict, title + (": " if remarks else "") + "; ".join(remarks), flush=True)

    def finish(self) -> int:
        print(f"{self.total - self.failed} of {self.total} passed")
        return int(self.failed > 0)


def write(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def registry(commands: Mapping[str, Sequence[str]], timeout_s: float) -> dict[str, str]:
    """The registry file, in the form that `write` takes."""
    common = {"cadence": "daily", "timeout_s": timeout_s, "why": "A trial"}
    routines = [{"name": name, "command": command, **common} for name, command in commands.items()]
    return {"docs/routines.json": json.dumps({"routines": routines})}


class Sandbox:
    """An empty home and temporary folder, and an environment that holds nothing of the caller's but PATH."""

    def __init__(self, binary: Path, base: Path) -> None:
        self.binary, self.base, self.home, self.temporary = binary, base, base / "home", base / "tmp"
        self.home.mkdir()
        self.temporary.mkdir()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "TMPDIR": str(self.temporary)}

    def run(self, folder: Path, *command: str | Path, code: int = 0, timeout: float = 600) -> str:
        """The output of a command that must exit with `code`."""
        done = subprocess.run(
            command,
            cwd=folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=timeout,
            check=False,
        )
        output = done.stdout.decode(errors="replace")
        shown = " ".join(map(str, command))
        expect(done.returncode == code, f"`{shown}` exited {done.returncode}, not {code}: {output[-1500:]}")
        return output

    def repository(self, name: str, files: Mapping[str, str]) -> Path:
        folder = self.base / name
        write(folder, files)
        self.run(folder, "git", "init", "-q")
        self.run(folder, "git", "add", ".")
        self.run(folder, "git", "-c", "user.name=Trial", "-c", "user.email=trial@example.invalid", "commit", "-qm", "A")
        return folder

    def results(self, clone: Path) -> dict[str, Any]:
        return {row["name"]: row for row in json.loads(self.run(clone, self.binary, "status", "--json"))}


@contextmanager
def sandbox(binary: Path) -> Iterator[Sandbox]:
    with tempfile.TemporaryDirectory(prefix="trial-") as base:
        yield Sandbox(binary, Path(base).resolve())
