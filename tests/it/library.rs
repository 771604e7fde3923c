//! The library in a host with threads. The host is this test program, started again in a scratch clone.

use crate::support::*;
use routines::{Options, Outcome, Project, Registry, Run, Selection, Start, State, Status, Time};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// `true` in the host. Otherwise it runs `test` there, with these routines, and expects it to pass.
fn is_host(test: &str, routines: &[String]) -> bool {
    if std::env::var_os("HOST_TOKEN").is_some() {
        return true;
    }
    let repo = Repo::new();
    let handoff = r#""handoff": {"limits": {"notes": 3}}"#;
    repo.write(
        "docs/routines.json",
        format!(r#"{{{handoff}, "routines": [{}]}}"#, routines.join(", ")),
    );
    repo.write("notes", "too long");
    let host = repo.program(std::env::current_exe().unwrap());
    let ended = host
        .args(["--exact", &format!("library::{test}")])
        .env("HOST_TOKEN", "made-up-value")
        .finish();
    assert_eq!(ended.code, Some(0), "{}{}", ended.stdout, ended.stderr);
    has(&ended.stdout, &["1 passed"]);
    false
}

fn execute(selection: &Selection, options: &Options) -> State {
    let project = Project::find(".").unwrap();
    let registry = Registry::load(&project).unwrap();
    let Start::Ready(run) = Run::prepare(&project, &registry, selection, true).unwrap() else {
        panic!("nothing to run");
    };
    run.execute(options, &mut |_| {}).unwrap().state
}

#[test]
fn a_host_keeps_its_threads_environment_and_children() {
    let routines = [sh("a", r#"echo "[$HOST_TOKEN]""#)];
    if !is_host(
        "a_host_keeps_its_threads_environment_and_children",
        &routines,
    ) {
        return;
    }
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    let mut child = std::process::Command::new("sh")
        .args(["-c", "exit 7"])
        .spawn()
        .unwrap();
    // It holds the locks of the environment and the allocator, which a forked copy would wait on for ever.
    let reader = std::thread::spawn(|| {
        loop {
            let is_last = IS_DONE.load(Ordering::Relaxed);
            assert_eq!(std::env::var("HOST_TOKEN").unwrap(), "made-up-value");
            if is_last {
                return;
            }
        }
    });
    for _ in 0..5 {
        let state = execute(&Selection::All, &Options::default());
        assert_eq!(state.last("a").unwrap().output, "[]");
        assert_eq!(routines::main(&["run".into()]), 0);
    }
    assert_eq!(routines::main(&["run".into(), "--background".into()]), 2);
    IS_DONE.store(true, Ordering::Relaxed);
    reader.join().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(7));
}

#[test]
fn our_check_runs_in_a_host_that_is_not_our_program() {
    let routines = [entry("a", &["{routines}", "check", "handoff"], "")];
    if is_host(
        "our_check_runs_in_a_host_that_is_not_our_program",
        &routines,
    ) {
        let state = execute(&Selection::All, &Options::default());
        let finding = state.finding("a").unwrap();
        assert_eq!(finding.status, Status::Fail);
        has(&finding.output, &["notes"]);
    }
}

#[test]
fn no_value_that_a_caller_can_build_causes_a_panic() {
    if !is_host(
        "no_value_that_a_caller_can_build_causes_a_panic",
        &[sh("a", "true")],
    ) {
        return;
    }
    let twice = Selection::Named(vec!["a".into(); 2]);
    for (jobs, budget) in [(0, Duration::MAX), (usize::MAX, Duration::ZERO)] {
        let options = Options {
            jobs: Some(jobs),
            budget: Some(budget),
        };
        assert_eq!(
            execute(&twice, &options).last("a").unwrap().status,
            Status::Ok
        );
    }

    let project = Project::find(".").unwrap();
    let registry = Registry::load(&project).unwrap();
    let empty = Registry::default();
    assert!(matches!(
        Run::prepare(&project, &empty, &Selection::All, false),
        Ok(Start::Nothing)
    ));
    assert!(Run::prepare(&project, &empty, &twice, false).is_err());
    for path in ["", "\0", "/"] {
        let odd = Project::find(".").unwrap().with_registry(path.into());
        assert!(Registry::load(&odd).is_err(), "{path:?}");
    }
    let nowhere = Project::find(".").unwrap().with_state("\0".into());
    assert!(Run::prepare(&nowhere, &registry, &Selection::All, false).is_err());

    let state = State::load(&project).unwrap();
    let mut changed = registry.routines[0].clone();
    changed.command.clear();
    changed.attention_codes = vec![i32::MIN];
    changed.timeout_s = f64::NAN;
    for time in [Time(i64::MIN), Time(i64::MAX)] {
        assert!(registry.routines[0].is_due(&state, time));
        assert!(changed.is_due(&state, time));
        assert!(time.to_string().ends_with('Z'));
    }
    assert_eq!(Outcome::default().excerpt(), "");
}
