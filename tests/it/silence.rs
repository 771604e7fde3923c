//! A silent hook means that nothing is known to be wrong and that checking works.

use crate::support::*;

/// Counts its runs, and then waits for the gate.
fn held() -> String {
    format!(r#"echo run >> "$OUT/runs"; {GATE}; ! grep -r broken src"#)
}

/// The binary with `words`, on a disk where no file can have more than `blocks`.
fn on_full_disk(story: &Story, blocks: usize, words: &str) -> Call {
    let script = format!(r#"ulimit -f {blocks}; exec "$BIN" {words}"#);
    story.repo.shell(&script).at(&story.now())
}

fn hook_on_full_disk(story: &Story, blocks: usize, event: &str, session: &str) -> String {
    let hook = on_full_disk(story, blocks, &format!("hook claude {event}"));
    let ended = hook.input(story.payload(session)).finish();
    assert_eq!(ended.code, Some(0), "{}", ended.stderr);
    story.settle();
    for_model(&ended.stdout)
}

#[test]
fn a_run_that_git_clean_took_away_is_made_up_for() {
    let story = Story::new(&held(), "");
    story.repo.shell("echo broken > src/a").run();
    story.hook("start", "s").run();
    eventually(|| story.runs() == 1);
    let process = story.running_process();
    story.repo.shell("git clean -qxfd").run();
    eventually(|| !sys::is_alive(process));
    story.repo.open_gate();
    has(&story.hears("prompt", "s"), &["a: fail"]);
}

#[test]
fn on_a_full_disk_the_error_is_told_until_it_can_be_recorded() {
    let story = Story::new(CHECK, "");
    story.hears("start", "s");
    story.repo.write("src/a", "broken\n");
    story.wait(DAY);
    for event in ["start", "prompt", "prompt"] {
        let told = hook_on_full_disk(&story, 0, event, "s");
        assert_eq!(
            told.matches("state.json: File too large").count(),
            1,
            "{told}"
        );
    }
    has(&story.hears("prompt", "s"), &["a: fail"]);
}

#[test]
fn a_finding_that_could_not_be_saved_is_found_again() {
    // Two routines' results do not fit in one block, but the run's note of the error does.
    let story = Story::with(&[sh("a", CHECK), sh("b", "seq 1000 1200")]);
    story.call("run").run();
    story.repo.write("src/a", "broken\n");
    on_full_disk(&story, 1, "run a")
        .code(2)
        .complains("too large")
        .run();
    let told = hook_on_full_disk(&story, 1, "prompt", "s");
    assert_eq!(told.matches("too large").count(), 1, "{told}");
    has(
        &hook_on_full_disk(&story, 1, "start", "two"),
        &["too large"],
    );
    has(&story.hears("prompt", "s"), &["a: fail"]);
}

#[test]
fn a_suspended_run_is_news_with_its_process() {
    if !sys::IS_LINUX {
        return eprintln!(
            "not checked: here a suspended run shows only once its timeouts have passed"
        );
    }
    let story = Story::new(&held(), "");
    let run = story.call("run").spawn();
    eventually(|| story.runs() == 1);
    story.repo.shell(&format!("kill -STOP {}", run.id())).run();
    let mut told = String::new();
    eventually(|| {
        told = for_model(&story.hook("prompt", "s").run());
        !told.is_empty()
    });
    story.repo.shell(&format!("kill -CONT {}", run.id())).run();
    story.repo.open_gate();
    assert_eq!(finish(run).code, Some(0));
    has(&told, &["a run is suspended or stuck (process "]);
}

#[test]
fn a_run_that_was_frozen_past_its_timeout_is_no_timeout() {
    // The routine's parent is its supervisor. It stands still for longer than the limit.
    let freeze = "sleep 0.1; kill -STOP $PPID; sleep 1.5; kill -CONT $PPID";
    let story = Story::new(
        &format!("{freeze}; sleep 60"),
        r#""timeout_s": 1, "confine": false"#,
    );
    has(
        &story.call("run").run(),
        &["skipped", "the machine stood still while it ran"],
    );
    assert_eq!(story.call("due").run(), "a\n");
}

#[test]
fn a_killed_run_is_news_and_is_not_restarted_for_ever() {
    let story = Story::new(&held(), "");
    let mut heard = String::new();
    for runs in 1..=2 {
        heard += &for_model(&story.hook("prompt", "s").run());
        eventually(|| story.runs() == runs);
        sys::signal(story.running_process(), sys::SIGKILL);
        story.settle();
    }
    story.repo.open_gate();
    heard += &story.hears("prompt", "s");
    assert_eq!(heard, "routines: the last run was killed while it ran a");
    assert_eq!(story.runs(), 2);
    story.hears("start", "two");
    assert_eq!(story.field("status"), "ok");
}

#[test]
fn a_registry_that_a_sparse_checkout_leaves_out_is_news_and_is_never_overwritten() {
    let story = Story::new(CHECK, "");
    for form in ["--no-sparse-index", "--sparse-index"] {
        let stage = format!("git sparse-checkout set {form} src; echo {form} > src/a; git add src");
        story.repo.shell(&stage).run();
        let objects = story.repo.shell("git count-objects").run();
        has(
            &story.hears("start", form.trim_start_matches('-')),
            &["no check can run", "git sparse-checkout add docs"],
        );
        assert_eq!(story.repo.shell("git count-objects").run(), objects);
    }
    story.call("init --agent claude").finish();
    assert!(!story.repo.exists("docs/routines.json"));
}

#[test]
fn ten_starts_at_once_all_hear_the_finding_of_one_run() {
    let story = Story::new(&format!("sleep 0.5; {CHECK}"), "");
    story.repo.write("src/a", "broken\n");
    let sessions: Vec<_> = (0..10).map(|number| format!("s{number}")).collect();
    let starts: Vec<_> = sessions
        .iter()
        .map(|session| story.hook("start", session).spawn())
        .collect();
    let began = std::time::Instant::now();
    let answers: Vec<_> = starts
        .into_iter()
        .map(|start| for_model(&finish(start).stdout))
        .collect();
    // Only on a machine so slow that they ran out of patience may it come with the next prompt.
    let is_slow = began.elapsed().as_secs_f64() > 1.5;
    story.settle();
    for (session, mut heard) in sessions.iter().zip(answers) {
        if is_slow {
            heard += &story.event("prompt", session);
        }
        has(&heard, &["a: fail"]);
    }
    assert_eq!(story.runs(), 1);
}

/// A random story, with what the session should know by now.
struct Walk {
    story: Story,
    random: Seeded,
    session: usize,
    edits: usize,
    /// The most blocks that a file can have, while the disk is full.
    blocks: Option<usize>,
    /// For each routine, whether the session has heard of its present failure.
    knows_failure: [bool; 2],
    knows_disk_is_full: bool,
    /// How many starts and prompts there were since anything else happened.
    calm_hooks: usize,
    log: String,
}

const NAMES: [&str; 2] = ["a", "b"];
const SEEDS: u64 = 4;

impl Walk {
    fn step(&mut self) {
        self.story.wait(10);
        let steps = [
            "prompt", "prompt", "prompt", "prompt", "prompt", "prompt", "prompt", "start", "stop",
            "break", "break", "mend", "edit", "kill", "clock", "disk", "clean",
        ];
        let step = self.random.pick(&steps);
        self.log += &format!("{} {step}\n", self.story.now());
        match step {
            "prompt" => return self.listen("prompt"),
            "start" => {
                self.session += 1;
                self.knows_failure = [false; 2];
                self.knows_disk_is_full = false;
                return self.listen("start");
            }
            "stop" => drop(self.hook("stop")),
            "break" => self.story.repo.write("src/a", "broken\n"),
            "mend" => self.story.repo.write("src/a", "fine\n"),
            "edit" => self.edit(),
            "kill" if self.blocks.is_none() => self.kill(),
            "clock" => self
                .story
                .wait(self.random.pick(&[-187, 3 * HOUR, DAY, 3 * DAY])),
            "clean" => drop(self.story.repo.shell("git clean -qfdX").run()),
            _ => {
                self.blocks = self.blocks.is_none().then(|| self.random.below(2));
                self.knows_disk_is_full = false;
            }
        }
        self.calm_hooks = 0;
    }

    fn edit(&mut self) {
        self.edits += 1;
        self.story.repo.write("src/b", self.edits.to_string());
    }

    fn hook(&self, event: &str) -> String {
        let session = self.session.to_string();
        match self.blocks {
            Some(blocks) => hook_on_full_disk(&self.story, blocks, event, &session),
            None => self.story.event(event, &session),
        }
    }

    fn kill(&mut self) {
        self.edit();
        self.story.repo.shell(r#"rm "$OUT/gate""#).run();
        let runs = self.story.runs();
        let told = for_model(&self.story.hook("prompt", &self.session.to_string()).run());
        self.take_in(&told);
        eventually(|| self.story.runs() > runs && self.story.field("running") == "true");
        sys::signal(self.story.running_process(), sys::SIGKILL);
        self.story.settle();
        self.story.repo.open_gate();
        self.story.wait(10);
        let told = self.hook("prompt");
        self.take_in(&told);
        self.ensure(told.contains("killed"), "the kill is told");
        // A prompt in between, so that the next kill is news again.
        self.listen("prompt");
    }

    fn take_in(&mut self, told: &str) {
        self.log += &format!("    {told:?}\n");
        self.knows_disk_is_full |= told.contains("too large");
        for (index, name) in NAMES.into_iter().enumerate() {
            let line = told
                .lines()
                .find(|line| line.starts_with(&format!("{name}: fail")));
            if line.is_some_and(|line| !line.contains("earlier content")) {
                self.ensure(self.is_broken(), "what is told as current is true");
            }
            self.knows_failure[index] |=
                line.is_some() || told.contains(&format!(" {name} (since "));
        }
    }

    fn listen(&mut self, event: &str) {
        let before = self.story.rows();
        let told = self.hook(event);
        let after = self.story.rows();
        self.take_in(&told);
        self.calm_hooks += 1;
        let is_calm = self.calm_hooks >= 2 && !self.knows_disk_is_full;
        for (index, (before, after)) in before.items().iter().zip(after.items()).enumerate() {
            if before.at("status") == "fail" && before.at("current") == "true" {
                self.ensure(self.knows_failure[index], "a known finding is told");
            }
            if is_calm && before.at("due") == "false" && index == 0 && self.is_broken() {
                self.ensure(self.knows_failure[index], "a break of its inputs is told");
            }
            if is_calm {
                self.ensure(after.at("due") == "false", "checking works");
            }
            self.knows_failure[index] &= after.at("status") != "ok";
        }
    }

    fn is_broken(&self) -> bool {
        self.story.repo.read("src/a") == "broken\n"
    }

    #[track_caller]
    fn ensure(&self, holds: bool, rule: &str) {
        assert!(holds, "not so: {rule}\n{}", self.log);
    }
}

#[test]
fn silence_is_true_over_random_edits_events_kills_clock_jumps_and_full_disks() {
    for seed in 0..SEEDS {
        let story = Story::with(&[
            sh_with("a", &held(), ON_SRC),
            sh("b", "! grep -r broken src"),
        ]);
        story.repo.open_gate();
        let mut walk = Walk {
            story,
            random: Seeded(seed),
            session: 0,
            edits: 0,
            blocks: None,
            knows_failure: [false; 2],
            knows_disk_is_full: false,
            calm_hooks: 0,
            log: format!("seed {seed}\n"),
        };
        for _ in 0..60 {
            walk.step();
        }
    }
}
