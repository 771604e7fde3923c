"""What it costs to find out whether HEAD has somebody else's commits, in a long history."""

import subprocess
from dataclasses import replace

from clones import Clone
from timing import medians

COMMITS = 100_000
BEGAN = 1_500_000_000


def grow(clone: Clone, ref: str, parent: str, count: int, began: int) -> None:
    """Puts `count` empty commits on `ref`, one each second from the time `began`."""
    commits = []
    for number in range(count):
        start = f"from {parent}\n" if number == 0 else ""
        commits.append(f"commit {ref}\ncommitter b <b@example.invalid> {began + number} +0000\ndata 0\n{start}\n")
    stream = "".join(commits).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=clone.root, env=clone.env, input=stream, check=True)


def measure(clone: Clone) -> None:
    grow(clone, "refs/remotes/origin/main", "HEAD^0", COMMITS, BEGAN)
    grow(clone, "refs/pull/1/head", "refs/remotes/origin/main~1000", 2, BEGAN + COMMITS)
    clone.git("remote", "add", "origin", ".")
    clone.git("reset", "-q", "--hard", "origin/main")
    clone.ours("run").once()
    idle = clone.ours("run --due")
    own = replace(idle, before=lambda: clone.git("commit", "-q", "--allow-empty", "-m", "Mine"))
    times = medians({"HEAD has not moved": idle, "after a commit": own}, 20)
    clone.git("checkout", "-q", "--detach", "refs/pull/1/head")
    clone.env["ROUTINES_NOW"] = "2027-02-01T08:00:00Z"
    times |= medians({"held": replace(idle, code=2)}, 20)
    shown = ", ".join(f"{name} {elapsed:.1f} ms" for name, elapsed in times.items())
    print(f"`run --due` with {COMMITS:,} commits (limit 50 ms): {shown}")
