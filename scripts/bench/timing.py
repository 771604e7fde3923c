"""Times whole processes, taking turns so that a change in the machine's load hits all of them alike."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Job:
    argv: Sequence[str]
    folder: Path
    env: dict[str, str]
    payload: bytes = b""
    before: Callable[[], object] | None = None
    code: int = 0

    def once(self) -> float:
        """Milliseconds from the spawn to the exit."""
        if self.before:
            self.before()
        os.chdir(self.folder)
        reader, writer = os.pipe()
        os.write(writer, self.payload)
        os.close(writer)
        sink = os.open(os.devnull, os.O_WRONLY)
        streams = [(os.POSIX_SPAWN_DUP2, reader, 0), (os.POSIX_SPAWN_DUP2, sink, 1), (os.POSIX_SPAWN_DUP2, sink, 2)]
        began = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(self.argv[0], list(self.argv), self.env, file_actions=streams), 0)
        elapsed = time.perf_counter() - began
        os.close(reader)
        os.close(sink)
        if os.waitstatus_to_exitcode(status) != self.code:
            raise SystemExit(f"{self.argv} in {self.folder} ended with {os.waitstatus_to_exitcode(status)}")
        return elapsed * 1000

    def output(self) -> bytes:
        return subprocess.check_output(self.argv, cwd=self.folder, env=self.env, input=self.payload)

    def peak_mb(self) -> float:
        # A child of this interpreter would start with the interpreter's own peak.
        done = subprocess.run(
            ["time", "-f", "%M", *self.argv],
            check=self.code == 0,
            cwd=self.folder,
            env=self.env,
            input=self.payload,
            capture_output=True,
        )
        return int(done.stderr.split()[-1]) / 1024


def medians(jobs: dict[str, Job], rounds: int) -> dict[str, float]:
    """After one round to warm up."""
    samples = [[job.once() for job in jobs.values()] for _ in range(rounds + 1)][1:]
    return {name: statistics.median(column) for name, column in zip(jobs, zip(*samples, strict=True), strict=True)}
