"""What watching a routine's writes costs: for one call, for real work, and to set up."""

import json
import os
import shutil
import statistics
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from clones import Clone
from timing import Job, medians

# Opens files for writing, and records the median in microseconds. Its arguments are the report and a pattern of names.
OPENER = """
import os, statistics, sys, time
paths = [sys.argv[2].format(number) for number in range(3000)]
times = []
for path in paths:
    began = time.perf_counter()
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT)
    times.append(time.perf_counter() - began)
    os.close(descriptor)
for path in set(paths):
    os.unlink(path)
open(sys.argv[1], "w").write(str(statistics.median(times) * 1e6))
"""


def both_ways(clone: Clone, command: list[str]) -> dict[str, Job]:
    """Makes `command` the clone's only routine."""
    routine = {"name": "check", "cadence": "daily", "timeout_s": 600, "command": command, "why": "Measure it"}
    clone.write("docs/routines.json", json.dumps({"routines": [routine]}))
    by_hand = Job([shutil.which(command[0]) or command[0], *command[1:]], clone.root, clone.env)
    return {"watched": clone.ours("run --strict"), "by hand": by_hand}


def calls(clone: Clone) -> None:
    report = clone.root.parent / "microseconds"
    script = clone.root.parent / "opener.py"
    script.write_text(OPENER)
    for folder in ("build/deep", "src/deep"):
        (clone.root / folder).mkdir(parents=True)
    places = {
        "in an ignored folder": "build/deep/file",
        "outside the checkout": str(clone.root.parent / "file"),
        "a new file": "src/deep/file-{}",
    }
    print("one open for writing (goal: watching adds at most 30 µs):")
    for place, pattern in places.items():
        jobs = both_ways(clone, [sys.executable, str(script), str(report), pattern])
        samples: dict[str, list[float]] = {way: [] for way in jobs}
        for _ in range(9):
            for way, job in jobs.items():
                job.once()
                samples[way].append(float(report.read_text()))
        watched = statistics.median(samples["watched"])
        by_hand = statistics.median(samples["by hand"])
        print(f"  {place:22} {watched:.1f} µs against {by_hand:.1f} by hand, so {watched - by_hand:.1f} more")


def real_work(clone: Clone) -> None:
    """This project's own build and unit tests."""
    source = Path(__file__).parents[2]
    archive = subprocess.check_output(["git", "archive", "HEAD"], cwd=source)
    subprocess.run(["tar", "-x"], cwd=clone.root, input=archive, check=True)
    clone.commit()
    for name, folder in (("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")):
        clone.env[name] = os.environ.get(name, str(Path.home() / folder))

    def remove_products() -> None:
        shutil.rmtree(clone.root / "target", ignore_errors=True)

    print("real work (goal: at most 3% longer than by hand):")
    builds = both_ways(clone, ["cargo", "build", "--offline"])
    show("a build from nothing", {way: replace(job, before=remove_products) for way, job in builds.items()}, 12)
    show("the unit tests", both_ways(clone, ["cargo", "test", "--offline", "--lib"]), 20)


def show(title: str, jobs: dict[str, Job], pairs: int) -> None:
    """The machine's speed drifts by more than the cost, so each run is compared with the one next to it."""
    jobs["by hand"].once()
    extras = []
    by_hand = []
    for pair in range(pairs):
        order = sorted(jobs, reverse=pair % 2 == 1)
        times = {way: jobs[way].once() for way in order}
        extras.append(times["watched"] / times["by hand"] - 1)
        by_hand.append(times["by hand"])
    low, median, high = statistics.quantiles(extras, n=4)
    print(
        f"  {title:22} {median:+.1%} of {statistics.median(by_hand):.0f} ms by hand; "
        f"half of the {pairs} pairs lie between {low:+.1%} and {high:+.1%}"
    )


def setting_up(small: Clone, large: Clone) -> None:
    for number in range(100_000):
        large.write(f"{'src' if number % 5 else 'build'}/{number // 5000}/{number // 50}/{number}.txt", "")
    large.commit()
    small.write("build/0/0/0.txt", "")
    print("one check in a small clone, and among 100,000 files, a fifth of them ignored:")
    for title, script in (("it writes nothing", ":"), ("it writes in an ignored folder", ": > build/0/0/0.txt")):
        clones = {"small": small, "large": large}
        times = medians({size: both_ways(clone, ["sh", "-c", script])["watched"] for size, clone in clones.items()}, 25)
        print(f"  {title:32} {times['small']:.1f} ms and {times['large']:.1f} ms")
