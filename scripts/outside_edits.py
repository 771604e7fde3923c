"""For `stress.py`: an agent edits, creates and commits files while routines write all around it."""

import os
import random
import subprocess
import time
from pathlib import Path

from sandbox import Sandbox, expect, registry, write

SOURCES = [f"src/{number}.txt" for number in range(6)]
# Each runs until `../stop` exists. None of them would change anything if it were alone.
LOOPS = {
    "rewrites": 'for file in src/?.txt; do text=$(cat $file; echo .); printf %s "${text%.}" > $file; done',
    "replaces": 'for file in src/?.txt; do cp $file "$TMPDIR/a"; mv "$TMPDIR/a" $file; done',
    "litters": "n=$((n + 1)); mkdir -p shared; echo > shared/litter-$n; echo > litter; mv litter src/litter-$n",
    "builds": "rm -rf build; mkdir build; cat src/?.txt > build/all; git status > build/status",
}
STEPS = 60


class Agent:
    """Keeps a record of what each of its files must hold."""

    def __init__(self, box: Sandbox, clone: Path, rng: random.Random) -> None:
        self.box = box
        self.clone = clone
        self.rng = rng
        self.files = dict.fromkeys(SOURCES, "first\n")
        self.commits = 0

    def act(self, step: int) -> None:
        action = self.rng.choice(["append", "overwrite", "replace", "create", "commit"])
        name = self.rng.choice(sorted(self.files))
        line = f"step {step}\n"
        if action == "append":
            with (self.clone / name).open("a") as file:
                file.write(line)
            self.files[name] += line
        elif action == "overwrite":
            (self.clone / name).write_text(line)
            self.files[name] = line
        elif action == "replace":
            (self.clone / f"{name}~").write_text(line)
            os.replace(self.clone / f"{name}~", self.clone / name)
            self.files[name] = line
        elif action == "create":
            name = self.rng.choice(["", "src/", "shared/", f"folder-{step}/"]) + f"mine-{step}"
            write(self.clone, {name: line})
            self.files[name] = line
        else:
            # This fails if a routine holds the index's lock.
            self.box.run(self.clone, "git", "add", "--", *self.files)
            identity = ["-c", "user.name=Trial", "-c", "user.email=trial@example.invalid"]
            self.box.run(self.clone, "git", *identity, "commit", "-q", "--allow-empty", "-m", line)
            self.commits += 1


def outside_edits(box: Sandbox, rng: random.Random) -> str:
    commands = {
        name: ["sh", "-c", f"touch ../up-{name}; until test -e ../stop; do {body}; sleep 0.01; done"]
        for name, body in LOOPS.items()
    }
    files = dict.fromkeys(SOURCES, "first\n") | {".gitignore": "/build/\n"} | registry(commands, 120)
    clone = box.repository("edits/clone", files)
    agent = Agent(box, clone, rng)
    command = [str(box.binary), "run", "--jobs", str(len(LOOPS))]
    with subprocess.Popen(command, cwd=clone, env=box.env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as run:
        try:
            # The first steps fall into the routines' start.
            for step in range(STEPS):
                agent.act(step)
                time.sleep(rng.uniform(0, 0.02))
            while run.poll() is None and len(list(clone.parent.glob("up-*"))) < len(LOOPS):
                time.sleep(0.01)
        finally:
            write(clone.parent, {"stop": ""})
        # And the last ones into their cleaning up.
        for step in range(STEPS, STEPS + 10):
            agent.act(step)

    for name, row in box.results(clone).items():
        expect(row["status"] == "ok" and row["confined"], f"{name} was blamed: {row['status']}, {row['note']}")
    shown = set(box.run(clone, "git", "ls-files", "--cached", "--others", "--exclude-standard").split())
    wanted = set(agent.files) | set(files)
    expect(shown == wanted, f"lost: {sorted(wanted - shown)}; left behind: {sorted(shown - wanted)}")
    for name, text in agent.files.items():
        expect((clone / name).read_text() == text, f"an edit of {name} was undone")
    commits = int(box.run(clone, "git", "rev-list", "--count", "HEAD"))
    expect(commits == agent.commits + 1, f"{agent.commits + 1 - commits} commits were lost")
    return f"{STEPS + 10} edits"
