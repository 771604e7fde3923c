"""Plays the scenarios with one client. run.sh starts this, in isolation: checks.py CLIENT[:SCENARIO] INSTALLED SCRATCH

To add a scenario, write a file `scenario_NAME.py` like the others, and list it below.
"""

import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import scenario_delivery
import scenario_gate
import scenario_rights
from clone import Clone
from trial import Scenario, Trial

SCENARIOS = [*scenario_delivery.SCENARIOS, *scenario_gate.SCENARIOS, *scenario_rights.SCENARIOS]


@dataclass
class Setting:
    """One way of installing the binary and the hooks. The first of the `agents` is the client."""

    name: str
    agents: list[str]
    in_clone: bool = False


def settings(client: str) -> list[Setting]:
    found = [Setting("on PATH", [client]), Setting("in the clone", [client], in_clone=True)]
    if client == "copilot":
        # Copilot runs the hooks in Claude Code's file as well as its own.
        found.append(Setting("beside claude", [client, "claude"]))
    return found


def passes(scenario: Scenario, setting: Setting, installed: Path, scratch: Path) -> bool:
    label = f"{setting.agents[0]}, {scenario.name}, {setting.name}"
    try:
        clone = Clone(scratch / "-".join(label.replace(",", "").split()), scratch / "routines", setting.in_clone)
        trial = Trial(label, scenario, clone, setting.agents, installed)
        scenario.play(trial)
    except (RuntimeError, TimeoutError, subprocess.TimeoutExpired) as error:
        print(f"FAIL {label}: {' '.join(str(error).split())}")
        return False
    return not trial.has_failed


def sdk_passes(installed: Path, scratch: Path) -> bool:
    clone = Clone(scratch / "sdk", scratch / "routines", in_clone=False)
    scenario_delivery.prepare(clone)
    scenario_delivery.release_slow(clone)
    command = ["timeout", "90", "node", str(Path(__file__).with_name("sdk.mjs")), str(installed / "sdk")]
    return subprocess.call(command, cwd=clone.root, env=clone.env) == 0


def main(selection: str, installed: Path, scratch: Path) -> bool:
    if [interface for _, interface in socket.if_nameindex()] != ["lo"]:
        sys.exit("this needs a network namespace of its own; start it with run.sh")
    client, _, wanted = selection.partition(":")
    if client == "sdk":
        return sdk_passes(installed, scratch)
    scenarios = [scenario for scenario in SCENARIOS if wanted in ("", scenario.name)]
    if not scenarios:
        sys.exit(f"no scenario is called {wanted}; there are: {', '.join(scenario.name for scenario in SCENARIOS)}")
    results = []
    for scenario in scenarios:
        if scenario.only_for and client not in scenario.only_for:
            continue
        for setting in settings(client) if scenario.tries_all_settings else settings(client)[:1]:
            results.append(passes(scenario, setting, installed, scratch))
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])) else 1)
