"""Findings and scheduled prompts reach the model once, and a missing binary harms nothing."""

import json
import time
from contextlib import closing

from clients import TELL_HEADLESS
from clone import Clone
from terminal import wait
from trial import Conversation, Scenario, Trial

FRESH, LATE = "FRESH_FINDING", "LATE_FINDING"
# Claude Code puts this around whatever wakes it, and not around a turn-end continuation.
WAKE = "task-notification"


def prepare(clone: Clone) -> None:
    # The slow one waits for a file, so it is late however slow the machine is.
    scripts = {
        "quick": f"echo {FRESH}; exit 3",
        "slow": f"until [ -e ../released ]; do sleep 0.1; done; echo {LATE}; exit 3",
    }
    clone.write_registry(scripts)


def release_slow(clone: Clone) -> None:
    (clone.work / "released").touch()


def interactive(trial: Trial) -> None:
    clone, model = trial.clone, trial.model

    with closing(Conversation(trial)) as terminal:
        terminal.wait_for(trial.client.ready)
        terminal.type("USER_ONE")
        toast = None
        if trial.agent == "opencode":
            # It shows each line only for a while.
            terminal.wait_for("routines: quick")
            toast = terminal.screen()
        terminal.finish_turn("USER_ONE")
        # Outlast the start hook's 2 s even in Gemini, which does not wait for that hook.
        time.sleep(1.5)
        release_slow(clone)
        wait("the slow routine to end", lambda: not clone.is_running())
        terminal.say("USER_TWO")
        screen = terminal.screen()
        clone.schedule_due("DUE_AT_PROMPT")
        terminal.say("USER_THREE")

        # The model schedules this one itself, and is still thinking when it comes due.
        model.next_call, model.thinking_seconds = ("CronCreate", {"in": "1s", "prompt": "DUE_AT_STOP"}), 1.2
        terminal.say("USER_FOUR")
        model.thinking_seconds = 0
        terminal.finish_turn("DUE_AT_STOP")

        model.next_call = ("CronCreate", {"in": "1h", "prompt": "DUE_MUCH_LATER"})
        terminal.say("USER_FIVE")
        tasks = json.loads(clone.run(clone.binary, "cron", "list", "--json"))

        if trial.agent == "claude":
            model.next_call = ("CronCreate", {"in": "5s", "prompt": "DUE_WHILE_IDLE"})
            terminal.say("USER_SIX")
            terminal.finish_turn("DUE_WHILE_IDLE")
            terminal.say("USER_SEVEN")

        clone.remove_binary()
        terminal.say("USER_LAST")

    # Judged at the end, so that a repeat in any later turn counts.
    trial.check("a fresh finding comes with the first prompt, once", trial.came_once(FRESH, "USER_ONE"))
    trial.check("a late finding comes with the next prompt, once", trial.came_once(LATE, "USER_TWO"))
    trial.check_line("start", f"routines: quick .*{FRESH}", toast or screen)
    trial.check_line("a prompt", f"routines: slow .*{LATE}", screen)
    trial.check("a scheduled prompt comes with the user's, once", trial.came_once("DUE_AT_PROMPT", "USER_THREE"))
    is_continued = trial.came_once("DUE_AT_STOP", "cron-fire") and WAKE not in trial.arrivals("DUE_AT_STOP")[0].new
    trial.check("a scheduled prompt continues the turn, once", is_continued)
    trial.check("an MCP tool's result comes back", len(tasks) == 1 and trial.came_once(tasks[0]["id"], "nextFireAt"))
    if trial.agent == "claude":
        trial.check("a scheduled prompt wakes the idle agent, once", trial.came_once("DUE_WHILE_IDLE", WAKE))
    trial.check("a missing binary neither blocks nor continues the turn", "USER_LAST" in model.requests[-1].new)


def headless(trial: Trial) -> None:
    clone = trial.clone
    release_slow(clone)
    clone.schedule_due("DUE_AT_START")
    clone.run(clone.binary, "cron", "create", "--in", "1h", "DUE_MUCH_LATER")
    clone.run(*trial.client.headless, "USER_ONE")
    ended = time.monotonic()
    trial.check("a fresh finding comes, once", trial.came_once(FRESH, "USER_ONE"))
    if trial.agent not in TELL_HEADLESS:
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


SCENARIOS = [
    Scenario("headless", headless, prepare, ["--mcp"], tries_all_settings=True),
    Scenario("interactive", interactive, prepare, ["--mcp"], tries_all_settings=True),
]
