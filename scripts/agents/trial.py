"""What every scenario works with: a client in a new clone, and what the model and the person were told."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from clients import CLIENTS
from clone import Clone
from model import Model, Request
from terminal import Terminal, wait


@dataclass
class Scenario:
    name: str
    play: Callable[["Trial"], None]
    # Runs before `init`, and writes the registry.
    prepare: Callable[[Clone], None]
    init_options: list[str]
    # Whether to repeat it for each way of installing the binary and the hooks.
    tries_all_settings: bool = False
    # The clients that it applies to, if not all.
    only_for: tuple[str, ...] = ()


class Trial:
    """A new clone after `routines init`, with one client ready to start in it."""

    def __init__(self, label: str, scenario: Scenario, clone: Clone, agents: list[str], installed: Path) -> None:
        self.label, self.clone, self.agent = label, clone, agents[0]
        self.has_failed = False
        self.model = Model(clone.work / "requests.jsonl")
        scenario.prepare(clone)
        names = [agent.replace("opencode2", "opencode") for agent in agents]
        clone.run(clone.binary, "init", *(f"--agent={name}" for name in names), *scenario.init_options)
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

    def check_line(self, event: str, pattern: str, screen: str) -> None:
        """The person's line is on `screen` once, if the client has a channel for it, and never reaches the model."""
        if self.agent == "opencode":
            # Its toast is the last box on each line, and wraps the text.
            screen = " ".join(re.findall(r"┃  ([^┃\n]*?) *┃[^┃\n]*$", screen, re.MULTILINE))
        expected = int(self.client.shows_line)
        name = f"the person's line at {event} is {'shown once' if expected else 'not shown'}"
        self.check(name, len(re.findall(pattern, screen)) == expected)
        is_sent = any(re.search(pattern, request.whole) for request in self.model.requests)
        self.check(f"the person's line at {event} does not reach the model", not is_sent)


class Conversation(Terminal):
    """The trial's client, interactive."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial.clone, trial.client.interactive)
        self.trial = trial

    def say(self, text: str) -> None:
        self.type(text)
        self.finish_turn(text)

    def finish_turn(self, text: str) -> None:
        wait(f"{text} to reach the model", lambda: self.trial.arrivals(text))
        wait("the reply on the screen", lambda: self.trial.model.requests[-1].reply in self.screen())
        # Turn-end hooks leave no sign when they have nothing to say.
        time.sleep(0.7)
