"""What must reach the model through one client. run.sh starts this, in isolation: checks.py CLIENT INSTALLED SCRATCH"""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from clients import CLIENTS
from clone import FRESH, LATE, Clone
from model import Model, Request
from terminal import Terminal, wait

# Claude Code puts this around whatever wakes it, and not around a turn-end continuation.
WAKE = "task-notification"


class Trial:
    """A new clone after `routines init`, with one client ready to start in it."""

    def __init__(self, label: str, clone: Clone, agents: list[str], installed: Path) -> None:
        self.label, self.clone, self.agent = label, clone, agents[0]
        self.has_failed = False
        self.model = Model(clone.work / "requests.jsonl")
        clone.run(clone.binary, "init", *(word for agent in agents for word in ("--agent", agent)), "--mcp")
        self.client = CLIENTS[self.agent](installed, clone, self.model.url)

    def check(self, name: str, passed: bool) -> None:
        print(f"{'ok  ' if passed else 'FAIL'} {self.label}: {name}")
        self.has_failed |= not passed

    def arrivals(self, text: str) -> list[Request]:
        """The requests that brought `text`, each as often as it did."""
        return [request for request in self.model.requests for _ in range(request.new.count(text))]

    def came_once(self, text: str, beside: str) -> bool:
        """Whether `text` came in the same request as `beside`, and never again."""
        arrivals = self.arrivals(text)
        if len(arrivals) != 1 or beside not in arrivals[0].new:
            return False
        # A client might also slip a repeat into the earlier history.
        return all(request.whole.count(text) <= arrivals[0].whole.count(text) for request in self.model.requests)


def interactive(trial: Trial) -> None:
    clone, model = trial.clone, trial.model

    def finish_turn(text: str) -> None:
        wait(f"{text} to reach the model", lambda: trial.arrivals(text))
        wait("the reply on the screen", lambda: model.requests[-1].reply in terminal.tmux("capture-pane", "-p"))
        # Turn-end hooks leave no sign when they have nothing to say.
        time.sleep(0.7)

    def say(text: str) -> None:
        terminal.type(text)
        finish_turn(text)

    with closing(Terminal(clone, trial.client.interactive)) as terminal:
        terminal.wait_for(trial.client.ready)
        say("USER_ONE")
        # Outlast the start hook's 2 s even in Gemini, which does not wait for that hook.
        time.sleep(1.5)
        clone.gate.touch()
        wait("the slow routine to end", lambda: not clone.is_running())
        say("USER_TWO")
        clone.schedule_due("DUE_AT_PROMPT")
        say("USER_THREE")

        # The model schedules this one itself, and is still thinking when it comes due.
        model.next_call, model.thinking_seconds = ("CronCreate", {"in": "1s", "prompt": "DUE_AT_STOP"}), 1.2
        say("USER_FOUR")
        model.thinking_seconds = 0
        finish_turn("DUE_AT_STOP")

        model.next_call = ("CronCreate", {"in": "1h", "prompt": "DUE_MUCH_LATER"})
        say("USER_FIVE")
        tasks = json.loads(clone.run(clone.binary, "cron", "list", "--json"))

        if trial.agent == "claude":
            model.next_call = ("CronCreate", {"in": "5s", "prompt": "DUE_WHILE_IDLE"})
            say("USER_SIX")
            finish_turn("DUE_WHILE_IDLE")
            say("USER_SEVEN")

        clone.remove_binary()
        say("USER_LAST")

    # Judged at the end, so that a repeat in any later turn counts.
    trial.check("a fresh finding comes with the first prompt, once", trial.came_once(FRESH, "USER_ONE"))
    trial.check("a late finding comes with the next prompt, once", trial.came_once(LATE, "USER_TWO"))
    trial.check("a scheduled prompt comes with the user's, once", trial.came_once("DUE_AT_PROMPT", "USER_THREE"))
    is_continued = trial.came_once("DUE_AT_STOP", "cron-fire") and WAKE not in trial.arrivals("DUE_AT_STOP")[0].new
    trial.check("a scheduled prompt continues the turn, once", is_continued)
    trial.check("an MCP tool's result comes back", len(tasks) == 1 and trial.came_once(tasks[0]["id"], "nextFireAt"))
    if trial.agent == "claude":
        trial.check("a scheduled prompt wakes the idle agent, once", trial.came_once("DUE_WHILE_IDLE", WAKE))
    trial.check("a missing binary neither blocks nor continues the turn", "USER_LAST" in model.requests[-1].new)


def headless(trial: Trial) -> None:
    clone = trial.clone
    clone.gate.touch()
    clone.schedule_due("DUE_AT_START")
    clone.run(clone.binary, "cron", "create", "--in", "1h", "DUE_MUCH_LATER")
    clone.run(*trial.client.headless, "USER_ONE")
    ended = time.monotonic()
    trial.check("a fresh finding comes, once", trial.came_once(FRESH, "USER_ONE"))
    trial.check("a scheduled prompt comes, once", trial.came_once("DUE_AT_START", "USER_ONE"))
    if trial.agent == "claude":
        # A waiter that stayed would hold it for 30 s.
        delay = ended - trial.model.requests[0].time
        trial.check(f"a waiting task does not delay the exit ({delay:.1f} s)", delay < 10)

    clone.remove_binary()
    trial.model.requests.clear()
    output = clone.run(*trial.client.headless, "USER_TWO")
    # One request: the prompt was not blocked, and no hook's failure continued the turn.
    is_answered = len(trial.model.requests) == 1 and trial.model.requests[0].reply in output
    trial.check("a missing binary blocks nothing", is_answered and not trial.arrivals(FRESH))


def main(name: str, installed: Path, scratch: Path) -> bool:
    if [interface for _, interface in socket.if_nameindex()] != ["lo"]:
        sys.exit("this needs a network namespace of its own; start it with run.sh")
    if name == "sdk":
        clone = Clone(scratch / name, scratch / "routines", in_clone=False)
        clone.gate.touch()
        command = ["timeout", "90", "node", str(Path(__file__).with_name("sdk.mjs")), str(installed / name)]
        return subprocess.call(command, cwd=clone.root, env=clone.env) == 0

    def passes(scenario: Callable[[Trial], None], setting: str, agents: list[str], in_clone: bool) -> bool:
        label = f"{name}, {scenario.__name__}, {setting}"
        try:
            clone = Clone(scratch / "-".join(label.replace(",", "").split()), scratch / "routines", in_clone)
            trial = Trial(label, clone, agents, installed)
            scenario(trial)
        except (RuntimeError, TimeoutError, subprocess.TimeoutExpired) as error:
            print(f"FAIL {label}: {' '.join(str(error).split())}")
            return False
        return not trial.has_failed

    settings = [("on PATH", [name], False), ("in the clone", [name], True)]
    if name == "copilot":
        # Copilot runs the hooks in Claude Code's file as well as its own.
        settings.append(("beside claude", [name, "claude"], False))
    results = [passes(scenario, *setting) for setting in settings for scenario in (headless, interactive)]
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])) else 1)
