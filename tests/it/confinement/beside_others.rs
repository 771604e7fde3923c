//! What the agent, or another routine, does during a run is never blamed, undone or lost.

use super::*;

/// Runs a routine of two halves, with the agent's script between them, and gives its verdict.
fn interleave(repo: &Repo, first: &str, agent: &str, second: &str) -> String {
    repo.registry(&[sh("a", &format!("{first}; {}; {second}", pause()))]);
    let run = repo.call("run").spawn();
    eventually(|| repo.exists("../out/paused"));
    repo.shell(agent).run();
    repo.open_gate();
    finish(run);
    repo.shell(r#"rm "$OUT/paused" "$OUT/gate""#).run();
    verdict(repo, "a")
}

#[test]
fn edits_new_files_and_commits_stay() {
    as_each_user(|repo| {
        let agent = "echo mine > src/kept; rm gen.txt; git commit -qam mine; mkdir empty; echo mine > made/mine";
        let verdict = interleave(repo, "mkdir made; touch made/its", agent, "true");
        assert_eq!(verdict, "ok: moved 1 new file to .routines");
        assert_eq!(
            repo.shell("git status -s -uall; git log -1 --format=%s; cat src/kept made/mine")
                .run(),
            "?? draft\n?? made/mine\nmine\nmine\nmine\n"
        );
        assert!(repo.exists("empty"));
    });
}

#[test]
fn a_formatter_that_writes_back_what_it_read_neither_undoes_an_edit_nor_is_blamed() {
    as_each_user(|repo| {
        let read = "text=$(cat src/kept); sleep 0.02";
        let write = "echo $text > src/kept";
        assert_eq!(interleave(repo, read, "echo 1 > src/kept", write), "ok: ");
        assert_eq!(repo.read("src/kept"), "1\n");
        let both = format!("{read}; {write}");
        assert_eq!(interleave(repo, &both, "echo 2 > src/kept", ":"), "ok: ");
        assert_eq!(repo.read("src/kept"), "2\n");
    });
}

#[test]
fn a_file_that_the_agent_puts_in_place_of_a_new_one_is_the_agents() {
    as_each_user(|repo| {
        for (routine, agent) in [
            ("touch new", "echo mine > other; mv other new"),
            ("touch new", "rm new; echo mine > new"),
            ("touch new; rm new", "echo mine > new"),
            ("touch new; mv new a; rm a", "echo mine > new"),
            (
                "mkdir d; touch d/new; mv d e; rm -r e",
                "mkdir d; echo mine > d/new; ln -s d/new new",
            ),
            ("echo mine > new", "git add new"),
        ] {
            let first = format!("{routine}; sleep 0.2");
            assert_eq!(interleave(repo, &first, agent, ":"), "ok: ", "{agent}");
            assert_eq!(repo.read("new"), "mine\n", "{agent}");
            repo.shell("rm new").run();
        }
    });
}

#[test]
fn parallel_jobs_each_answer_for_their_own_writes() {
    as_each_user(|repo| {
        let job = |name: &str, script: &str| {
            sh(name, &format!(r#"{script}; touch "$OUT/{name}"; {GATE}"#))
        };
        repo.registry(&[
            job("a", "echo a > src/kept"),
            job("b", "echo kept > src/kept; echo b > gen.txt"),
            job("c", "echo c > new"),
            job("d", "true"),
        ]);
        let before = picture(repo);
        let run = repo.call("run --jobs 4").spawn();
        eventually(|| repo.names_in("../out").len() == 4);
        repo.open_gate();
        assert_eq!(finish(run).code, Some(0));
        assert_eq!(
            ["a", "b", "c", "d"].map(|name| verdict(repo, name)),
            [
                "attention: would change src/kept",
                "attention: would change gen.txt",
                "ok: moved 1 new file to .routines",
                "ok: "
            ]
        );
        assert_eq!(picture(repo), before);
    });
}
