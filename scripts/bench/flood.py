"""What a gigabyte of a failing routine's output costs. ROUTINES_BASELINE may name an older binary to compare with."""

import json
import os
import random
import resource
from collections.abc import Callable
from dataclasses import replace

from clones import Clone
from timing import Job

BLOCK_BYTES = 10_000_000
BLOCKS = 100
ROUNDS = 3


def lines(make: Callable[[int], str]) -> bytes:
    block = bytearray()
    while len(block) < BLOCK_BYTES:
        block += make(len(block)).encode() + b"\n"
    return bytes(block)


def blocks() -> dict[str, bytes]:
    """Each kind of output is one of these, repeated."""
    seeded = random.Random(1)

    def name() -> str:
        return "".join(seeded.choices("abcdefghijklmnopqrstuvwxyz", k=8))

    def test_log(at: int) -> str:
        if seeded.random() < 0.2:
            return f"2026-03-01 12:00:{at % 60:02} INFO GET /orders/{at} 200 in {at % 97} ms"
        topic = "error" if seeded.random() < 0.05 else "total"
        return f"tests/test_cart.py::test_{name()}_{topic} PASSED [{at % 100:3}%]"

    return {
        "yes": b"y\n" * (BLOCK_BYTES // 2),
        "a test log": lines(test_log),
        "a test log in colour": lines(lambda at: test_log(at).replace("PASSED", "\x1b[32mPASSED\x1b[0m")),
        "one endless line": b"x" * BLOCK_BYTES,
        "random bytes": seeded.randbytes(BLOCK_BYTES),
        "errors that differ in digits": lines(lambda at: f"src/cart.c:{at}:5: error: item {at} is undeclared"),
        "errors that all differ": lines(lambda at: f"src/{name()}.c:{at}:5: error: '{name()}' is undeclared"),
        "passes that mention errors": lines(lambda _: f"test cart::{name()}_reports_an_error ... ok"),
    }


def cpu_seconds(job: Job) -> float:
    """Of all its processes, the printing one too."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    job.once()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(clone: Clone) -> None:
    block = clone.root.parent / "block"
    script = f'for _ in $(seq {BLOCKS}); do cat "$0"; done; exit 1'
    routine = {"name": "flood", "cadence": "daily", "timeout_s": 600, "why": "Measure it"}
    clone.write(
        "docs/routines.json", json.dumps({"routines": [routine | {"command": ["sh", "-c", script, str(block)]}]})
    )
    ours = replace(clone.ours("run"), code=1)
    baseline = os.environ.get("ROUTINES_BASELINE")
    print("1 GB of output, in seconds of CPU time:")
    for kind, content in blocks().items():
        block.write_bytes(content)
        seconds = min(cpu_seconds(ours) for _ in range(ROUNDS))
        line = f"  {kind:30} {seconds:5.2f}, peak {ours.peak_mb():4.1f} MB"
        if baseline:
            older = min(cpu_seconds(replace(ours, argv=[baseline, "run"])) for _ in range(ROUNDS))
            line += f", {seconds / older:.2f}x the baseline's {older:.2f}"
        print(line, flush=True)
