"""Stresses the delivery of scheduled prompts in a repository with many worktrees. Linux only.

Each round is an hour of ROUTINES_NOW. In it, commands and MCP servers create tasks while polls and hooks claim them. Some
are killed, some see git's folder read-only, one worktree is cleaned and one is removed. No task may be lost, and only a
claimant that was killed may have printed a fire that comes again.
"""

import argparse
import json
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from sandbox import Report, Sandbox, expect, sandbox

START = datetime.fromisoformat("2027-01-04T00:00:00+00:00")
# Minutes of each hour. Jitter delays a fire by up to six, and its owner has first call for ten.
CREATE, CLAIM, LAST_CLAIM = 19, 20, 31
HOURLY = ("from-registry", "from-task")
FIRE = re.compile(r"<prompt>\n([\w-]+)\n</prompt>\n</cron-fire>")
# Runs its other arguments with the first mounted read-only, as Codex's sandbox does with git's folder.
READ_ONLY = ("unshare", "-rm", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"')
KILLED_SHARE = 0.3


@dataclass
class Call:
    folder: Path
    minute: int
    arguments: Sequence[str]
    stdin: str = ""
    is_read_only: bool = False
    kill_after_s: float | None = None


@dataclass
class Outcome:
    output: str
    was_killed: bool


def mcp_requests(prompt: str) -> str:
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "stress", "version": "1"}}
    create = {"name": "CronCreate", "arguments": {"in": "1s", "prompt": prompt}}
    messages: list[dict[str, object]] = [
        {"id": 1, "method": "initialize", "params": client},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": create},
    ]
    return "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)


class Trial:
    def __init__(self, box: Sandbox, rng: random.Random) -> None:
        self.box = box
        self.rng = rng
        self.hour = 0
        self.tally: Counter[str] = Counter()
        # The one-shot prompts whose maker got an id, and those that were printed in earlier hours.
        self.promised: set[str] = set()
        self.printed: set[str] = set()
        prompts = [{"name": "hourly", "cron": "@hourly", "prompt": HOURLY[0]}]
        self.main = box.repository("main", {"docs/routines.json": json.dumps({"routines": [], "prompts": prompts})})
        self.plain = [self.main, self.worktree("second"), self.worktree("third")]
        # A task waits in their state folders until a call that can write moves it, so they are never cleaned.
        self.sandboxed = [self.worktree("sandboxed-1"), self.worktree("sandboxed-2")]
        probe = subprocess.run([*READ_ONLY, self.main / ".git", "true"], capture_output=True, check=False)
        self.can_mount = probe.returncode == 0
        self.run(Call(self.main, CREATE, ["cron", "create", "@hourly", HOURLY[1], "--keep"]))
        self.run(Call(self.main, CREATE, ["cron", "poll"]))

    def worktree(self, name: str) -> Path:
        self.box.run(self.main, "git", "worktree", "add", "-q", "--detach", f"../{name}")
        return self.box.base / name

    def run(self, call: Call) -> Outcome:
        now = START + timedelta(hours=self.hour, minutes=call.minute)
        wrapper = [*READ_ONLY, str(self.main / ".git")] if call.is_read_only else []
        with subprocess.Popen(
            [*wrapper, str(self.box.binary), "-C", str(call.folder), *call.arguments],
            env={**self.box.env, "TZ": "UTC", "ROUTINES_NOW": now.isoformat()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as process:
            try:
                output, _ = process.communicate(call.stdin, timeout=call.kill_after_s or 30)
            except subprocess.TimeoutExpired:
                process.kill()
                output, _ = process.communicate()
                expect(call.kill_after_s, f"{call.arguments} hung")
        return Outcome(output.replace("\\n", "\n"), process.returncode == -signal.SIGKILL)

    def mishaps(self, call: Call) -> Call:
        call.is_read_only = self.can_mount and call.folder in self.sandboxed and self.rng.random() < 0.6
        if self.rng.random() < KILLED_SHARE:
            call.kill_after_s = self.rng.uniform(0.0001, 0.02)
        return call

    def maker(self, folder: Path, prompt: str) -> Call:
        if self.rng.random() < 0.5:
            return self.mishaps(Call(folder, CREATE, ["mcp"], mcp_requests(prompt)))
        return self.mishaps(Call(folder, CREATE, ["cron", "create", "--in", "1s", prompt]))

    def claimant(self, folder: Path) -> Call:
        session = f"session-{self.rng.randrange(3)}"
        way = self.rng.choice(["poll", "start", "prompt", "stop"])
        if way == "poll":
            return self.mishaps(Call(folder, CLAIM, ["cron", "poll", "--session", session]))
        return self.mishaps(Call(folder, CLAIM, ["hook", "claude", way], json.dumps({"session_id": session})))

    def create(self, call: Call, prompt: str) -> None:
        outcome = self.run(call)
        if "nextFireAt" in outcome.output:
            self.promised.add(prompt)
        else:
            expect(outcome.was_killed, f"{prompt} could not be created: {outcome.output}")

    def git(self, folder: Path, *arguments: str) -> None:
        """It may fail, since hooks write in the folders that it removes."""
        subprocess.run(["git", *arguments], cwd=folder, env=self.box.env, capture_output=True, check=False)

    def one_hour(self) -> None:
        self.hour += 1
        doomed = self.worktree(f"doomed-{self.hour}")
        self.create(self.maker(doomed, doomed.name), doomed.name)
        lasting = self.plain + self.sandboxed
        makers = {
            f"task-{self.hour}-{n}": self.maker(self.rng.choice(lasting), f"task-{self.hour}-{n}") for n in range(12)
        }
        claimants = [self.claimant(self.rng.choice([*lasting, doomed])) for _ in range(24)]
        jobs: list[Callable[[], Outcome | None]] = [
            partial(self.git, self.rng.choice(self.plain), "clean", "-qxfd"),
            partial(self.git, self.main, "worktree", "remove", "--force", str(doomed)),
            *(partial(self.create, call, prompt) for prompt, call in makers.items()),
            *(partial(self.run, call) for call in claimants),
        ]
        self.rng.shuffle(jobs)
        with ThreadPoolExecutor(12) as pool:
            outcomes = [outcome for outcome in pool.map(lambda job: job(), jobs) if outcome]
        shutil.rmtree(doomed, ignore_errors=True)
        for folder, minute in [*((folder, CLAIM) for folder in self.sandboxed), (self.main, LAST_CLAIM)]:
            outcomes.append(self.run(Call(folder, minute, ["cron", "poll"])))
        self.tally["read-only calls"] += sum(call.is_read_only for call in [*makers.values(), *claimants])
        self.judge(outcomes)

    def judge(self, outcomes: Sequence[Outcome]) -> None:
        printed: Counter[str] = Counter()
        by_survivors: Counter[str] = Counter()
        for outcome in outcomes:
            printed.update(FIRE.findall(outcome.output))
            if not outcome.was_killed:
                by_survivors.update(FIRE.findall(outcome.output))
        twice = [prompt for prompt in printed if by_survivors[prompt] > 1 or prompt in self.printed]
        expect(not twice, f"hour {self.hour}: delivered twice: {twice}")
        self.printed |= printed.keys() - HOURLY
        lost = [*(self.promised - self.printed), *(HOURLY - printed.keys())]
        expect(not lost, f"hour {self.hour}: never delivered: {lost}")
        self.tally["fires"] += len(printed)
        self.tally["claimants killed"] += sum(outcome.was_killed for outcome in outcomes)
        self.tally["repeats after a kill"] += printed.total() - len(printed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("rounds", type=int, nargs="?", default=60)
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 32))
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("rounds must be at least 1")
    report = Report()
    began = time.monotonic()
    with report.check(f"scheduled prompts, seed {options.seed}") as notes, sandbox(options.binary.resolve()) as box:
        trial = Trial(box, random.Random(options.seed))
        for _ in range(options.rounds):
            trial.one_hour()
        notes.extend(f"{count} {what}" for what, count in trial.tally.items())
        if not trial.can_mount:
            notes.append("no read-only git folder was tried, as `unshare -rm` cannot mount here")
        notes.append(f"{time.monotonic() - began:.1f} s")
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
