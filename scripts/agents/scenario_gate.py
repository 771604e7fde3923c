"""The gate continues a turn that broke a check, once, and no other turn."""

import os
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from clone import Clone
from terminal import wait
from trial import Conversation, Scenario, Trial

OLD, NEW, SNOOZED, UNSAVED = "OLD_ERROR", "NEW_ERROR", "SNOOZED_ERROR", "UNSAVED_ERROR"
OPENING = "brought a new failure"
# Longer than the 10 s that a hook gets without `init --gate`.
SLOW_SECONDS = 11
# A turn that goes on for longer is taken to be endless.
MOST_REQUESTS = 8
CHECK = f"""
    echo >> ../runs
    if [ -e ../slow ]; then rm ../slow; sleep {SLOW_SECONDS}; fi
    cat errors; [ ! -s errors ]
"""
# A stop hook that has nothing to say leaves no sign, so this script counts them.
COUNTER = """#!/bin/sh
[ "$3" = stop ] || exec "$0.real" "$@"
"$0.real" "$@"
echo >> "${0%/*}/../stops"
"""


def prepare(clone: Clone) -> None:
    clone.write_registry({"check": CHECK}, gate=True)
    add_error(clone, OLD)
    # A small disk of its own for the state, in this run's private mount namespace.
    state = clone.root / ".routines"
    state.mkdir()
    clone.run("mount", "-t", "tmpfs", "-o", "size=1m,mode=700", "tmpfs", state)


def begin(clone: Clone) -> None:
    """Puts the old failure on record, and starts counting stop hooks."""
    run_failing_check(clone)
    clone.binary.rename(f"{clone.binary}.real")
    clone.binary.write_text(COUNTER)
    clone.binary.chmod(0o755)


def run_failing_check(clone: Clone) -> None:
    clone.run("sh", "-c", "routines run; [ $? = 1 ]")


def append(path: Path, line: str) -> None:
    with path.open("a") as file:
        print(line, file=file)


def add_error(clone: Clone, name: str) -> None:
    append(clone.root / "errors", f"error: {name}")


def count(clone: Clone, name: str) -> int:
    path = clone.work / name
    return path.stat().st_size if path.exists() else 0


def fill_disk(folder: Path) -> None:
    with (folder / "filler").open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(4096))
    if os.statvfs(folder).f_bavail:
        raise RuntimeError("the disk did not fill")


def interactive(trial: Trial) -> None:
    clone, model = trial.clone, trial.model
    begin(clone)

    def turn(text: str, *edits: Callable[[], object]) -> tuple[int, int]:
        """How many requests the turn made, and how often the check ran."""
        requests, runs = len(model.requests), count(clone, "runs")
        model.next_edits = list(edits)
        terminal.type(text)
        wait(f"{text} to reach the model", lambda: trial.arrivals(text))
        for _ in range(MOST_REQUESTS):
            wait("the stop hook", lambda: count(clone, "stops") >= len(model.requests))
            seen = len(model.requests)
            # A continuation would come in this time. One that is later still shows in the next turn's count.
            time.sleep(1.5)
            if len(model.requests) == seen:
                break
        return len(model.requests) - requests, count(clone, "runs") - runs

    def harmless_edit() -> None:
        append(clone.root / "notes", "a line")

    def breaking_edit() -> None:
        (clone.work / "slow").touch()
        add_error(clone, NEW)

    def snoozed_edit() -> None:
        add_error(clone, SNOOZED)
        run_failing_check(clone)
        clone.run(clone.binary, "snooze", "check")

    def edit_on_full_disk() -> None:
        add_error(clone, UNSAVED)
        fill_disk(clone.root / ".routines")

    with closing(Conversation(trial)) as terminal:
        terminal.wait_for(trial.client.ready)
        trial.check("an old failure continues nothing", turn("USER_ONE", harmless_edit) == (1, 1))
        trial.check("a new failure continues the turn once", turn("USER_TWO", breaking_edit, harmless_edit) == (2, 2))
        # Gemini CLI quotes the line in a warning of its own as well.
        trial.check_line("stop", f"(?<!blocked: )routines: check failed: .{{0,40}}{NEW}", terminal.screen())
        trial.check("a repeated failure continues nothing", turn("USER_THREE", harmless_edit) == (1, 1))
        trial.check("a turn that changed nothing runs nothing", turn("USER_FOUR") == (1, 0))
        trial.check("the error came with the continuation, once", trial.came_once(NEW, OPENING))
        # Gemini CLI and Copilot send each continuation back as a prompt, which must not reset the count.
        limit = 1 if trial.agent == "kimi" else 3
        edits = [partial(add_error, clone, name) for name in ("APPLE", "PEAR", "PLUM", "FIG")]
        trial.check(f"new failures continue a turn at most {limit} times", turn("USER_MANY", *edits)[0] == limit + 1)
        trial.check("a snoozed failure continues nothing", turn("USER_FIVE", snoozed_edit) == (1, 1))
        trial.check("a full disk continues nothing", turn("USER_SIX", edit_on_full_disk)[0] == 1)
        trial.check_line("a stop on a full disk", r"(?s)routines: .{0,200}No\s+space", terminal.screen())
        trial.check("a full disk blocks no prompt", turn("USER_SEVEN")[0] == 1)


def headless(trial: Trial) -> None:
    clone, model = trial.clone, trial.model
    begin(clone)
    model.next_edits = [lambda: add_error(clone, NEW), lambda: append(clone.root / "notes", "a line")]
    clone.run(*trial.client.headless, "USER_ONE")
    if trial.agent in ("kimi", "opencode"):
        trial.check("no stop hook runs, so there is no gate", (len(model.requests), count(clone, "stops")) == (1, 0))
    else:
        is_continued_once = len(model.requests) == 2 and trial.came_once(NEW, OPENING)
        trial.check("a new failure continues the turn once, with the error", is_continued_once)


SCENARIOS = [
    Scenario("gate-headless", headless, prepare, ["--gate"]),
    Scenario("gate", interactive, prepare, ["--gate"]),
]
