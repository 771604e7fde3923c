"""Stresses a built binary with stampedes, signals, edits from outside and floods of output. Linux only.

The seed fixes the mix of starts and the signals' delays; the kernel's scheduling still varies.
"""

import argparse
import ctypes
import json
import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from outside_edits import outside_edits

from sandbox import Command, Report, Sandbox, expect, registry, sandbox, write

MIB = 1 << 20
MAX_RESIDENT_BYTES = 16_000_000
PATIENCE_S = 30
PR_SET_CHILD_SUBREAPER = 36
SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL)

# While `hold` exists it hangs, with one child that ignores every polite signal and one in a session of its own.
# They outlast our patience, but not by much, in case this script is killed.
STUBBORN = """
test -e ../hold || exit 0
(trap '' TERM INT HUP; echo >> ../marks/up; exec sleep 90) &
(setsid sh -c 'trap "" TERM; echo >> ../marks/up; exec sleep 90' &)
exec sleep 90
"""
ENDLESS = {
    "lines": "yes",
    "one-line": "tr '\\0' x < /dev/zero",
    "binary": "cat /dev/urandom",
    # Each of these bytes triples when it is replaced by U+FFFD.
    "not-utf8": "tr '\\0' '\\377' < /dev/zero",
    "to-mask": "yes a://u:p@h",
}


def descendants() -> list[int]:
    """The live processes that we started, at any depth. We adopt orphans, so none can get away."""
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            state, parent = (stat / "stat").read_bytes().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                children.setdefault(int(parent), []).append(int(stat.name))
    found = children.pop(os.getpid(), [])
    for pid in found:
        found.extend(children.pop(pid, []))
    return found


def working_in(clone: Path) -> list[int]:
    found = []
    for pid in descendants():
        with suppress(OSError):
            if Path(f"/proc/{pid}/cwd").readlink() == clone:
                found.append(pid)
    return found


def wait_until(condition: Callable[[], object], complaint: str, seconds: float = PATIENCE_S) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        expect(time.monotonic() < deadline, complaint)
        time.sleep(0.03)


def clean_up() -> None:
    """Keeps one failed round from spoiling the next."""
    while left := descendants():
        for pid in left:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def text_of(path: Path) -> str:
    return path.read_text() if path.exists() else ""


def project(box: Sandbox, name: str, scripts: dict[str, str], timeout_s: float = 120) -> Path:
    """A clone whose routines can leave traces in `../marks`."""
    (box.base / name / "marks").mkdir(parents=True)
    commands = {routine: ["sh", "-c", script] for routine, script in scripts.items()}
    return box.repository(f"{name}/clone", registry(commands, timeout_s))


def all_at_once(box: Sandbox, clone: Path, commands: Sequence[Command]) -> list[str]:
    """Holds each command at a gate until all have been started, and returns their outputs."""
    payload = clone.parent / "payload"
    payload.write_text(json.dumps({"session_id": "stress", "cwd": str(clone), "source": "startup"}))
    gate, latch = os.pipe()
    with open(gate), open(latch, "w"):
        children = [
            subprocess.Popen(
                ["sh", "-c", 'read _; exec "$@" < "$0"', payload, box.binary, *command],
                cwd=clone,
                env=box.env,
                stdin=gate,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            for command in commands
        ]
    outputs = [child.communicate(timeout=PATIENCE_S)[0] for child in children]
    for command, child, output in zip(commands, children, outputs, strict=True):
        expect(child.returncode == 0, f"{command} exited {child.returncode}: {output}")
    wait_until(lambda: not descendants(), "a background run never ended")
    return outputs


def stampede(box: Sandbox, rng: random.Random) -> str:
    # A short run ends while others are still starting; a long one holds the lock against them all.
    names, pause = ["a", "b", "c"], rng.choice([0, 0.02, 0.1])
    clone = project(box, "stampede", {name: f"echo {name} >> ../marks/ran; sleep {pause}" for name in names})
    kinds = [["run", "--due"], ["run", "--due", "--background"], ["hook", "claude", "start"]]
    said = "".join(all_at_once(box, clone, rng.choices(kinds, k=200)))
    ran = text_of(clone.parent / "marks/ran").split()
    expect(ran == names, f"the stampede ran {ran}")
    foreground, claimed = said.count("routines: running "), said.count("started in the background")
    detached = text_of(clone / ".routines/last-run.log").count("routines: running ")
    expect(foreground + detached == 1, f"{foreground} foreground and {detached} detached runs")
    expect(claimed <= detached, f"{claimed} claimed a background start, and {detached} made one")
    expect(all(row["status"] == "ok" and not row["due"] for row in box.results(clone).values()), "a result was lost")
    return "1 run of 200 (" + ("foreground" if foreground else "background" if claimed else "hook") + ")"


def polls(box: Sandbox) -> str:
    clone = project(box, "polls", {"unused": "true"})
    box.env["ROUTINES_NOW"] = "2030-01-01T00:10:00Z"
    box.run(clone, box.binary, "cron", "create", "0 * * * *", "ping")
    box.env["ROUTINES_NOW"] = "2030-01-01T01:45:00Z"
    fires = "".join(all_at_once(box, clone, [["cron", "poll", "--session", f"s{n}"] for n in range(60)]))
    del box.env["ROUTINES_NOW"]
    expect(fires.count("<cron-fire ") == 1, f"60 polls got: {fires!r}")
    return "1 fire of 60"


@dataclass
class Blow:
    signal: signal.Signals
    to_group: bool
    jobs: int
    # Whether the delay counts from when the stubborn children are up, or from the run's start.
    mid_run: bool
    delay_s: float


def interrupt(box: Sandbox, clone: Path, blow: Blow) -> None:
    write(clone.parent, {"hold": ""})
    command: Command = [box.binary, "run", "--due", "--jobs", str(blow.jobs)]
    quiet = subprocess.DEVNULL
    run = subprocess.Popen(command, cwd=clone, env=box.env, stdin=quiet, stdout=quiet, start_new_session=True)
    if blow.mid_run:
        children = 2 if blow.jobs == 1 else 4
        wait_until(lambda: len(text_of(clone.parent / "marks/up")) == children, f"{blow}: no routine started")
        expect(len(working_in(clone)) > children, f"{blow}: the routines' processes cannot be seen")
    time.sleep(blow.delay_s)
    (os.killpg if blow.to_group else os.kill)(run.pid, blow.signal)
    expect(run.wait(PATIENCE_S) == -blow.signal, f"{blow}: the run ended with {run.returncode}")
    # A run that can catch the signal cleans up before it ends. After KILL its supervisors do.
    grace = 10 if blow.signal == signal.SIGKILL else 0
    wait_until(lambda: not working_in(clone), f"{blow}: processes were left", grace)
    state = clone / ".routines/state.json"
    expect(not state.exists() or json.loads(state.read_text())["version"] == 1, f"{blow}: state.json is not whole")
    results = box.results(clone)
    expect(results["stubborn"]["due"] and results["twin"]["due"], f"{blow}: no longer due: {results}")
    (clone.parent / "hold").unlink()
    box.run(clone, box.binary, "run", "--due", "--strict", timeout=PATIENCE_S)
    results = box.results(clone)
    expect(all(row["status"] == "ok" for row in results.values()), f"{blow}: the next run gave {results}")


def interruptions(box: Sandbox, rng: random.Random) -> str:
    # The delays reach from before the first fork to beyond the first save.
    blows = [
        Blow(number, to_group, rng.choice([1, 3]), rng.random() < 0.5, 10 ** rng.uniform(-3.5, -0.6))
        for number in SIGNALS
        for to_group in (False, True)
    ]
    scripts = {"quick": "true", "stubborn": STUBBORN, "twin": STUBBORN}
    clones = [project(box, f"blow-{n}", scripts) for n in range(len(blows))]
    # Side by side, because each takes a second of grace.
    with ThreadPoolExecutor(len(blows)) as pool:
        list(pool.map(interrupt, [box] * len(blows), clones, blows))
    expect(not descendants(), "a process was left outside its clone")
    return f"{len(blows)} signals"


def flood(box: Sandbox, name: str, scripts: dict[str, str], timeout_s: float, status: str) -> str:
    clone = project(box, name, scripts, timeout_s)
    # A child of ours would start with Python's peak memory as its own. This orphan starts with the shell's, and its
    # figure covers every process that it waited for.
    launch = '(read _ <&3; exec "$0" run --jobs "$1") > /dev/null 2>&1 & echo $!'
    gate, latch = os.pipe()
    with open(gate), open(latch, "w"):
        command: Command = ["sh", "-c", f"exec 3<&0; {launch}", box.binary, str(len(scripts))]
        pid = int(subprocess.check_output(command, cwd=clone, env=box.env, stdin=gate))
    wait_until(lambda: pid not in descendants(), "the flood never ended", timeout_s + PATIENCE_S)
    peak = os.wait4(pid, 0)[2].ru_maxrss * 1024
    expect(not descendants(), "the flood left a process")
    expect(MIB < peak <= MAX_RESIDENT_BYTES, f"{name}: a peak of {peak / 1e6:.1f} MB resident")
    for routine, row in box.results(clone).items():
        expect(row["status"] == status, f"{routine} is {row['status']}, not {status}")
        size = (clone / f".routines/logs/{routine}.log").stat().st_size
        expect(MIB // 2 < size, f"{routine} logged only {size} bytes, which is no flood")
    large = [path.name for path in (clone / ".routines").rglob("*") if path.stat().st_size > MIB]
    expect(not large, f"over 1 MiB: {large}")
    return f"peak {peak / 1e6:.1f} MB"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("rounds", type=int, nargs="?", default=20)
    parser.add_argument("--seed", type=int, default=random.randrange(1 << 32), help="the first round's seed")
    options, report = parser.parse_args(), Report()
    if options.rounds < 1:
        parser.error("rounds must be at least 1")
    binary = options.binary.resolve()
    expect(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0, "cannot adopt orphans")
    # A signal that we ignore, as under nohup, would be ignored by the runs too. These also let us clean up.
    for number in SIGNALS[:-1]:
        signal.signal(number, signal.default_int_handler)
    for turn in range(options.rounds):
        seed, began = options.seed + turn, time.monotonic()
        rng = random.Random(seed)
        with report.check(f"round {turn + 1}, seed {seed}") as notes, sandbox(binary) as box, ExitStack() as stack:
            stack.callback(clean_up)
            notes.append(stampede(box, rng))
            notes.append(polls(box))
            notes.append(interruptions(box, rng))
            notes.append(outside_edits(box, rng))
            notes.append(flood(box, "endless", ENDLESS, 0.7, "timeout"))
            notes.append(f"{time.monotonic() - began:.1f} s")
    with report.check("1 GB of output") as notes, sandbox(binary) as box, ExitStack() as stack:
        stack.callback(clean_up)
        notes.append(flood(box, "gigabyte", {"gigabyte": "yes | head -c 1000000000"}, 300, "ok"))
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
