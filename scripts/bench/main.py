"""Measures routines beside its peers and an empty static program: main.py BINARY EMPTY [SECTION...]"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import flood
import holds
import unchanged
import watching
from clones import Clone
from timing import Job, medians

YEAR_MS = 365 * 86_400_000
SECTIONS = ["checks", "idle", "unchanged", "holds", "growth", "cron", "commands", "calls", "real", "files", "output"]
# A usual check prints a few hundred bytes, which the state then holds.
CHATTY = ["seq", "-f", "line %g of the check's usual output", "10"]


class Bench:
    def __init__(self, base: Path, binary: str, empty: str) -> None:
        self.base, self.binary, self.empty = base, binary, empty

    def clone(self, checks: int, command: list[str] | None = None) -> Clone:
        return Clone(self.base, f"clone-{time.monotonic_ns()}", self.binary, checks, command)

    def checks(self) -> None:
        for count, rounds in ((8, 100), (100, 25)):
            clone = self.clone(count)
            peers = {"just": "just all", "lefthook": "lefthook run checks --force", "prek": "prek run --all-files"}
            times = medians({"ours": clone.ours("run")} | {name: clone.peer(peers[name]) for name in peers}, rounds)
            ratios = ", ".join(f"{name} {times[name]:.1f} ms ({times[name] / times['ours']:.2f}x)" for name in peers)
            print(f"{count} checks: routines {times['ours']:.1f} ms; {ratios}")
            print(f"  the checks alone: {count * medians({'bare': clone.peer('true')}, 500)['bare']:.1f} ms")

    def idle(self) -> None:
        clone = self.clone(8, CHATTY)
        wordy = self.clone(8, ["seq", "-f", "x" * 99 + "%g", "60"])
        for each, runs in ((clone, 1), (wordy, 10)):
            each.install_hooks()
            for _ in range(runs):
                each.ours("run").once()

        print("idle hooks, through their installed shell command (goal 1.5x):")
        cases = {event: (clone, event) for event in ("start", "prompt", "stop")}
        for name, (each, event) in (cases | {"start, fullest state": (wordy, "start")}).items():
            self.beside_empty(name, each.hook(event, self.binary), each.hook(event, self.empty))
        print("idle commands, started directly:")
        for words in ("status --brief", "status", "run --due"):
            self.beside_empty(words, clone.ours(words), replace(clone.ours(""), argv=[self.empty]))
        peers = {words: clone.peer(words) for words in ("just --list", "prek list")}
        for words, elapsed in medians(peers, 100).items():
            print(f"  {words:20} {elapsed:.3f} ms")

    def beside_empty(self, name: str, ours: Job, empty: Job) -> None:
        times = medians({"ours": ours, "empty": empty}, 1000)
        print(
            f"  {name:20} {times['ours']:.3f} ms, {times['ours'] / times['empty']:.2f}x the empty program's "
            f"{times['empty']:.3f} ms, peak {ours.peak_mb():.1f} MB"
        )

    def unchanged(self) -> None:
        unchanged.beside_peers(self.clone(0), 2000, 40)
        unchanged.beside_peers(self.clone(0), 50_000, 11)
        unchanged.memory(self.clone(0))
        unchanged.huge_file(self.clone(0))
        unchanged.worktrees(self.clone(0))

    def holds(self) -> None:
        holds.measure(self.clone(1))

    def output(self) -> None:
        flood.measure(self.clone(0))

    def growth(self) -> None:
        small, large = self.clone(200, CHATTY), self.clone(2000, CHATTY)
        for words, rounds in (("run", 3), ("status", 30), ("hook claude prompt", 30)):
            times = medians({"small": small.ours(words), "large": large.ours(words)}, rounds)
            growth = times["large"] / times["small"]
            print(f"200 to 2,000 routines, {words}: {times['small']:.1f} to {times['large']:.1f} ms ({growth:.1f}x)")

    def calls(self) -> None:
        watching.calls(self.clone(0))

    def real(self) -> None:
        watching.real_work(self.clone(0))

    def files(self) -> None:
        watching.setting_up(self.clone(0), self.clone(0))

    def cron(self) -> None:
        none, fifty, late = self.clone(0), self.clone(0), self.clone(0)
        fifty.plant(50)
        jobs = {
            "poll, no tasks": none.ours("cron poll"),
            "poll, 50 tasks, none due": fifty.ours("cron poll"),
            "next, a leap day on a Sunday": none.ours("cron next --after 2088-03-01T00:00:00Z", "0 0 29 2 */7"),
            "next, never": replace(none.ours("cron next", "0 0 31 2 *"), code=2),
            "poll, a year of missed minutes": replace(
                late.ours("cron poll"), before=lambda: late.plant(1, "* * * * *", 1799049600000 - YEAR_MS)
            ),
        }
        for name, elapsed in medians(jobs, 100).items():
            print(f"cron {name}: {elapsed:.2f} ms")

    def commands(self) -> None:
        usual, large = (self.command_times(size) for size in (1, 10))
        print("every command, in ms, with 8 routines and 5 tasks, then with 80 and 50:")
        for name in usual:
            print(f"  {name:32} {usual[name]:7.2f} {large[name]:7.2f} ({large[name] / usual[name]:.1f}x)")

    def command_times(self, size: int) -> dict[str, float]:
        clone, failing, due = (self.clone(8 * size, command) for command in (CHATTY, ["false"], CHATTY))
        clone.plant(5 * size)
        clone.ours("run").once()
        snoozed, gated = self.clone(8 * size, ["false"]), self.clone(8 * size)
        for each in (failing, snoozed):
            replace(each.ours("run"), code=1).once()
        gated.make_gates()
        gated.ours("run").once()
        gated.ours("hook claude prompt").once()

        def make_room() -> None:
            shutil.rmtree(clone.root / ".git/routines/cron")
            clone.plant(5 * size - 1)

        reads = ["list", "due", "status --json", "log check-0", "check handoff", "cron list", "cron wait --timeout 0"]
        reads += ["init --agent claude", "trust", "completions bash", "man", "hook codex prompt", "hook gemini prompt"]
        reads += ["hook copilot prompt", "hook kimi prompt --user", "hook claude stop", "cron next @daily"]
        reads += ["status check-0", "hook plain prompt --session a", "hook cursor prompt", "hook opencode prompt"]
        jobs: dict[str, Job] = {words: clone.ours(words) for words in reads}
        jobs |= {
            "doctor": replace(failing.ours("doctor"), code=1),
            "snooze": snoozed.ours("snooze check-0"),
            "hook claude stop, gates pass": replace(
                gated.ours("hook claude stop"), before=lambda: gated.write("edited", str(time.monotonic_ns()))
            ),
            "hook claude idle, no task": failing.ours("hook claude idle"),
            "hook claude start, findings": replace(failing.ours("hook claude start"), payload=b"{}"),
            "hook claude start, all due": replace(
                due.ours("hook claude start"), before=lambda: shutil.rmtree(due.root / ".routines", ignore_errors=True)
            ),
            "cron create": replace(clone.ours("cron create @daily Look"), before=make_room),
            "cron delete": clone.ours("cron delete 00000000"),
        }
        times = medians(jobs, 20)
        make_room()
        return times | self.tool_times(clone)

    def tool_times(self, clone: Clone) -> dict[str, float]:
        samples: dict[str, list[float]] = {}
        pipe = subprocess.PIPE
        with subprocess.Popen([self.binary, "mcp"], cwd=clone.root, env=clone.env, stdin=pipe, stdout=pipe) as server:

            def ask(method: str, params: dict[str, object]) -> str:
                assert server.stdin and server.stdout
                line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"
                began = time.perf_counter()
                server.stdin.write(line)
                server.stdin.flush()
                answer = server.stdout.readline()
                samples.setdefault(f"mcp {params.get('name', method)}", []).append(time.perf_counter() - began)
                result = json.loads(answer)["result"]
                assert not result.get("isError"), answer
                return str(result["content"][0]["text"]) if "content" in result else ""

            for _ in range(50):
                ask("initialize", {})
                made = ask("tools/call", {"name": "CronCreate", "arguments": {"cron": "@daily", "prompt": "Look"}})
                ask("tools/call", {"name": "CronList"})
                ask("tools/call", {"name": "CronDelete", "arguments": {"id": made.split()[1]}})
                ask("tools/call", {"name": "RoutinesStatus"})
                ask("tools/call", {"name": "RoutinesRun", "arguments": {"name": "check-0"}})
        return {name: statistics.median(times) * 1000 for name, times in samples.items()}


def main() -> None:
    binary, empty = (str(Path(path).resolve()) for path in sys.argv[1:3])
    with tempfile.TemporaryDirectory() as base:
        bench = Bench(Path(base), binary, empty)
        for section in sys.argv[3:] or SECTIONS:
            getattr(bench, section)()


if __name__ == "__main__":
    main()
