"""Who gets what: a registry's prompt comes once, a fork's code is held, and scripts and subagents take nothing."""

import json
from contextlib import closing

from clients import TELL_HEADLESS
from clone import Clone, write_json
from trial import Conversation, Scenario, Trial

HELD = "checks are held"


def prepare_prompt(clone: Clone) -> None:
    prompt = {"name": "review", "cron": "@yearly", "prompt": "FROM_REGISTRY"}
    write_json(clone.root / "docs/routines.json", {"routines": [], "prompts": [prompt]})
    # Fires count from when a prompt was first seen.
    clone.run(clone.binary, "cron", "list", ROUTINES_NOW="2020-06-01T00:00:00Z")


def registry_prompt(trial: Trial) -> None:
    with closing(Conversation(trial)) as terminal:
        terminal.wait_for(trial.client.ready)
        terminal.say("USER_ONE")
        terminal.say("USER_TWO")
    trial.check("the missed fires come as one, once", trial.came_once("FROM_REGISTRY", "USER_ONE"))


def prepare_check(clone: Clone) -> None:
    clone.write_registry({"check": "touch ../ran; echo FINDING_TEXT; exit 3"})


def fork(trial: Trial) -> None:
    clone = trial.clone
    script = """
        git config --global user.name Test; git config --global user.email test@example.com
        git add -A; git commit -qm start
        git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q
        git clone -q ../origin ../fork
        (cd ../fork; git commit -q --allow-empty -m theirs; git push -q origin HEAD:refs/pull/7/head)
        git fetch -q origin pull/7/head:theirs; git checkout -q theirs
    """
    clone.run("sh", "-ec", script)
    clone.run(*trial.client.headless, "USER_ONE")
    trial.check("nothing runs", not (clone.work / "ran").exists() and not clone.is_running())
    trial.check("the model hears of the hold, once", trial.came_once(HELD, "USER_ONE"))
    clone.run(clone.binary, "trust")
    clone.run(*trial.client.headless, "USER_TWO")
    trial.check("after `routines trust` the finding comes", trial.came_once("FINDING_TEXT", "USER_TWO"))


def unattended(trial: Trial) -> None:
    clone = trial.clone
    clone.schedule_due("SOMEBODY_ELSES")
    clone.run(*trial.client.headless, "USER_ONE")
    trial.check("the hooks ran", trial.came_once("FINDING_TEXT", "USER_ONE"))
    tasks = json.loads(clone.run(clone.binary, "cron", "list", "--json"))
    trial.check("somebody else's prompt stays due", not trial.arrivals("SOMEBODY_ELSES") and len(tasks) == 1)


def subagent(trial: Trial) -> None:
    clone, model = trial.clone, trial.model
    model.tool_server = ""
    tool, kind = ("task", "subagent_type") if trial.agent == "opencode" else ("subagent", "agent")
    model.next_call = (tool, {"description": "Look", "prompt": "FOR_SUBAGENT", kind: "general"})
    model.next_edits = [lambda: clone.schedule_due("FOR_PARENT")]
    with closing(Conversation(trial)) as terminal:
        terminal.wait_for(trial.client.ready)
        terminal.type("USER_ONE")
        terminal.finish_turn("FOR_PARENT")
    own = [request.whole for request in model.requests if "USER_ONE" not in request.whole]
    is_left_alone = len(own) == 1 and "FOR_SUBAGENT" in own[0] and "FINDING_TEXT" not in own[0]
    trial.check("the subagent hears nothing", is_left_alone)
    trial.check("its parent gets the prompt, once", trial.came_once("FOR_PARENT", "cron-fire"))


SCENARIOS = [
    Scenario("registry-prompt", registry_prompt, prepare_prompt, []),
    Scenario("fork", fork, prepare_check, []),
    Scenario("unattended", unattended, prepare_check, [], only_for=TELL_HEADLESS),
    Scenario("subagent", subagent, prepare_check, [], only_for=("opencode", "opencode2")),
]
