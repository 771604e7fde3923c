"""Runs one command by hand and as a routine, from the same start, and compares what comes of it."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from real_tools.projects import Check, Project
from sandbox import Sandbox, expect, registry, write

PINNED = Path(os.environ.get("ROUTINES_DEV_TOOLS", Path.home() / ".cache/routines-tools")) / "pinned"
# These keep the tools off the network and find what is installed. None of them changes where a tool writes in a clone.
SETTINGS = {
    "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
    "RUSTUP_AUTO_INSTALL": "0",
    "npm_config_update_notifier": "false",
    "npm_config_store_dir": str(PINNED / "pnpm-store"),
    "TURBO_TELEMETRY_DISABLED": "1",
    "TURBO_NO_UPDATE_NOTIFIER": "1",
    "DO_NOT_TRACK": "1",
    "GOTOOLCHAIN": "local",
    "GOPROXY": "off",
    "CGO_ENABLED": "0",
    "UV_OFFLINE": "1",
    "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
}
TIMEOUT_S = 300
RESET = """
git reset -q --hard --recurse-submodules
git clean -xdfq -e /node_modules
git submodule -q foreach git clean -xdfq
rm -rf node_modules/.vite node_modules/.cache
"""
LIST = "git ls-files -z --recurse-submodules; git ls-files -z --others --exclude-standard"


@dataclass
class Verdict:
    code: int
    # The files that git shows and that it changed, or would have.
    changed: list[str]

    def is_pass(self) -> bool:
        return self.code == 0 and not self.changed


def link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


class Trial:
    def __init__(self, box: Sandbox, project: Project) -> None:
        self.box = box
        self.project = project
        # What the last routine said.
        self.log = ""
        box.env |= SETTINGS | {"PINNED": str(PINNED)}
        box.env["PATH"] = f"{PINNED}/venv/bin:{PINNED}/npm/node_modules/.bin:{box.env['PATH']}"
        write(box.home, {".gitconfig": "[user]\nname = Trial\nemail = trial@example.invalid\n"})
        commands = {self.name(check): ["sh", "-c", check.script] for check in project.checks}
        self.clone = box.repository("clone", project.files | registry(commands, TIMEOUT_S))
        if project.installed_by:
            modules = PINNED / project.installed_by / "node_modules"
            shutil.copytree(modules, self.clone / "node_modules", symlinks=True, copy_function=link_or_copy)
        self.shell(f"{project.setup}\ngit add -A; git commit -q --allow-empty -m B")

    def name(self, check: Check) -> str:
        return f"check-{self.project.checks.index(check)}"

    def shell(self, script: str) -> str:
        return self.box.run(self.clone, "sh", "-ec", script)

    def compare(self, check: Check, is_broken: bool) -> str:
        """Gives the status that the routine had. It goes first, so that it meets an empty home folder."""
        self.reset(check, is_broken)
        fresh, status = self.as_routine(check)
        again, _ = self.as_routine(check)
        self.reset(check, is_broken)
        by_hand = self.by_hand(check)
        expect(by_hand.is_pass() != is_broken, f"the project is not as it is meant to be: by hand, {by_hand}")
        self.expect_alike("fresh", check, fresh, by_hand)
        self.expect_alike("after its own run", check, again, by_hand)
        warm, _ = self.as_routine(check)
        self.expect_alike("after a run by hand", check, warm, self.by_hand(check))
        return status

    def expect_alike(self, when: str, check: Check, ours: Verdict, by_hand: Verdict) -> None:
        # A command that reads its own changes back cannot see them, so there the files alone give the verdict.
        has_same_code = ours.code == by_hand.code or (check.reads_back and bool(by_hand.changed))
        expect(has_same_code and ours.changed == by_hand.changed, f"{when}: {ours}, but by hand {by_hand}: {self.log}")

    def reset(self, check: Check, is_broken: bool) -> None:
        self.shell(RESET + self.project.after_reset)
        if is_broken:
            path = self.clone / check.fault.path
            path.write_text(path.read_text().replace(check.fault.old, check.fault.new))

    def contents(self) -> dict[str, bytes]:
        return {name: (self.clone / name).read_bytes() for name in self.shell(LIST).split("\0") if name}

    def picture(self) -> tuple[str, bytes, dict[str, bytes]]:
        status = self.shell("git --no-optional-locks status --porcelain -uall; git for-each-ref")
        return status, (self.clone / ".git/index").read_bytes(), self.contents()

    def exit_code(self, *command: str | Path) -> int:
        quiet = subprocess.DEVNULL
        return subprocess.call(
            command, cwd=self.clone, env=self.box.env, stdin=quiet, stdout=quiet, stderr=quiet, timeout=TIMEOUT_S
        )

    def as_routine(self, check: Check) -> tuple[Verdict, str]:
        before = self.picture()
        code = self.exit_code(self.box.binary, "run", "--strict", "--name", self.name(check))
        row = self.box.results(self.clone)[self.name(check)]
        self.log = f"{row['note']}: {row['output']}"
        after = self.picture()
        expect(after == before, f"the clone changed, to {after[0]}: {self.log}")
        expect(row["confined"] is True and "not fully watched" not in row["note"], f"it was not watched: {self.log}")
        state = json.loads((self.clone / ".routines/state.json").read_text())
        verdict = Verdict(state["routines"][self.name(check)]["last"]["code"], row["would_change"])
        expect(verdict.is_pass() == (row["status"] == "ok") == (code == 0), f"{row['status']}, exit {code}: {verdict}")
        return verdict, row["status"]

    def by_hand(self, check: Check) -> Verdict:
        """Puts back what the command rewrites, and keeps what it makes."""
        before = self.contents()
        code = self.exit_code("sh", "-c", check.script)
        after = self.contents()
        changed = sorted(name for name in before if after.get(name) != before[name])
        for name in changed:
            (self.clone / name).write_bytes(before[name])
        return Verdict(code, changed)
