"""What it costs to find that no input has changed, beside git and the task runners that can tell."""

import json
import subprocess
import time
from dataclasses import replace
from pathlib import Path

from clones import Clone
from timing import Job, medians

INPUTS = {"all": ["."], "python": ["*.py"], "web": ["/src/web", "!*.md"], "docs": ["*.md", "docs/"]}
PEERS = {"mise": "mise run check", "turbo": "turbo run check", "Task": "task check"}
# These keep the peers off the network, and from leaving a daemon behind.
PEER_SETTINGS = {
    "MISE_OFFLINE": "1",
    "MISE_DISABLE_UPDATE_WARNING": "1",
    "TURBO_TELEMETRY_DISABLED": "1",
    "TURBO_NO_UPDATE_NOTIFIER": "1",
    "TURBO_DAEMON": "false",
}


class Tree:
    """A clone of many files, whose checks count their runs. Each peer has one check of all sources; we have four."""

    def __init__(self, clone: Clone, files: int, pause: float = 0) -> None:
        self.clone = clone
        self.tally = clone.root.with_suffix(".runs")
        self.tally.touch()
        clone.env |= PEER_SETTINGS | {"MISE_TRUSTED_CONFIG_PATHS": str(clone.root)}
        for number in range(files):
            part, ending = (("core", "py"), ("web", "ts"), ("web", "md"), ("tools", "py"))[number // 20 % 4]
            path = f"src/{part}/package_{number // 1000}/module_{number // 20}/file_{number}.{ending}"
            clone.write(path, f"# line of file {number}\n" * 50)
        self.configure(f"sleep {pause}; echo >>{self.tally}")
        clone.commit()
        clone.write("src/core/package_0/module_0/file_0.py", "modified\n")
        # Git reads files again that are as new as its index.
        time.sleep(1.1)
        clone.git("update-index", "-q", "--refresh")

    def configure(self, script: str) -> None:
        check = {"cadence": "daily", "timeout_s": 60, "command": ["sh", "-c", script], "why": "Measure it"}
        routines = [{"name": name, "inputs": inputs, **check} for name, inputs in INPUTS.items()]
        package = {"name": "bench", "packageManager": "npm@10.0.0", "scripts": {"check": script}}
        settings = {
            "docs/routines.json": {"routines": routines},
            "package.json": package,
            "package-lock.json": {"name": "bench", "lockfileVersion": 3, "packages": {}},
            "turbo.json": {"tasks": {"check": {}}},
            "Taskfile.yml": {"version": "3", "tasks": {"check": {"sources": ["src/**/*"], "cmds": [script]}}},
        }
        for path, value in settings.items():
            self.clone.write(path, json.dumps(value))
        task = f'run = {json.dumps(script)}\nsources = ["src/**/*"]\noutputs = {{ auto = true }}\n'
        self.clone.write("mise.toml", f"[tasks.check]\n{task}")
        self.clone.write(".gitignore", "/.task/\n/.turbo/\n/node_modules/\n")

    def runs(self) -> int:
        return self.tally.stat().st_size

    def time_idle(self, jobs: dict[str, Job], rounds: int) -> dict[str, float]:
        """Median times after a first run, provided that no check runs again."""
        for job in jobs.values():
            job.once()
        runs = self.runs()
        times = medians(jobs, rounds)
        if self.runs() != runs:
            raise SystemExit("a check ran again although nothing had changed")
        return times


def beside_peers(clone: Clone, files: int, rounds: int) -> None:
    tree = Tree(clone, files)
    jobs = {"ours": clone.ours("run --due"), "git": clone.peer("git status --porcelain")}
    times = tree.time_idle(jobs | {name: clone.peer(words) for name, words in PEERS.items()}, rounds)
    ours = times["ours"]
    peers = ", ".join(f"{name} {times[name]:.0f} ms" for name in PEERS)
    print(f"nothing changed, {files:,} files: routines {ours:.1f} ms; git status {times['git']:.1f} ms; {peers}")
    fastest = min(times[name] for name in PEERS)
    print(f"  {ours / fastest:.2f} of the fastest peer (limit 0.5), {ours / times['git']:.2f} of git status (aim 0.7)")


def memory(clone: Clone) -> None:
    Tree(clone, 100_000)
    job = clone.ours("run --due")
    first, later = job.peak_mb(), job.peak_mb()
    print(f"peak memory at 100,000 files, git's included: {first:.0f} MB at first, then {later:.0f} MB (limit 64)")


def huge_file(clone: Clone) -> None:
    tree = Tree(clone, 2000)
    clone.ours("run").once()
    hook = clone.ours("hook claude prompt")
    without = tree.time_idle({"hook": hook}, 20)["hook"]
    with (clone.root / "huge.bin").open("wb") as file:
        file.truncate(5 * 10**9)
    first = hook.once()
    clone.ours("run").once()
    later = tree.time_idle({"hook": hook}, 20)["hook"]
    print(f"a hook among 2,000 files: {without:.1f} ms; with a new 5 GB file {first:.1f} ms, then {later:.1f} ms")


def worktrees(clone: Clone) -> None:
    tree = Tree(clone, 2000, pause=0.2)
    hook = clone.ours("hook claude start")
    tops = [Path(f"{clone.root}-{number}") for number in range(5)]
    for top in tops:
        clone.git("worktree", "add", "-q", "--detach", str(top))
    nothing = subprocess.DEVNULL
    began = time.perf_counter()
    hooks = [subprocess.Popen(hook.argv, cwd=top, env=clone.env, stdin=nothing, stdout=nothing) for top in tops]
    for process in hooks:
        process.wait()
    for top in tops:
        while not all(row["current"] for row in json.loads(replace(clone.ours("status --json"), folder=top).output())):
            if time.perf_counter() - began > 60:
                raise SystemExit(f"{top} never got its results")
            time.sleep(0.02)
    elapsed = time.perf_counter() - began
    print(f"five worktrees opened together: {tree.runs()} runs of {len(INPUTS)} checks, all known in {elapsed:.1f} s")
