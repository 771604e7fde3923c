//! Credentials neither reach a routine nor leave it in its output.

use crate::support::*;

fn names_seen(repo: &Repo, variables: &[(&str, &str)]) -> Vec<String> {
    repo.registry(&[sh("a", "env | cut -d= -f1; git config --list > /dev/null")]);
    variables
        .iter()
        .fold(repo.call("run"), |call, (name, value)| {
            call.env(name, value)
        })
        .run();
    repo.ok("log a")
        .lines()
        .filter(|line| variables.iter().any(|(name, _)| name == line))
        .map(String::from)
        .collect()
}

#[test]
fn credentials_are_removed_and_harmless_names_stay() {
    let repo = Repo::new();
    let removed = "GITHUB_TOKEN my_secret DB_PASSWORD PASSWD X_API_KEY APIKEY AWS_ACCESS_KEY_ID CREDENTIALS MODAL_X SSH_AUTH_SOCK \
        KIT_ALLOW_MODAL STRIPE_KEY GH_PAT npm_config__auth DOCKER_AUTH_CONFIG AUTHORIZATION MYSQL_PWD DB_PASS GPG_PASSPHRASE \
        SESSION_COOKIE CI_JOB_JWT SENTRY_DSN SLACK_WEBHOOK_URL AZURE_STORAGE_CONNECTION_STRING GIT_ASKPASS SSH_ASKPASS \
        GIT_SSH_COMMAND KUBECONFIG NETRC PGPASSFILE GIT_DIR GIT_INDEX_FILE GITHUB_ENV GITHUB_OUTPUT GITHUB_PATH GITHUB_STEP_SUMMARY";
    let mut variables: Vec<_> = removed
        .split_whitespace()
        .map(|name| (name, "/no/where"))
        .collect();
    variables.push(("DATABASE_URL", "postgres://me:pw@host/db"));
    assert_eq!(names_seen(&repo, &variables), [""; 0]);
    let kept = [
        ("GIT_AUTHOR_NAME", "x"),
        ("KEYBOARD", "x"),
        ("COMPASS", "x"),
        ("HTTPS_PROXY", "http://me:pw@proxy"),
        ("SITE", "ssh://git@host:22/a@b"),
        ("PWD", "/"),
    ];
    assert_eq!(names_seen(&repo, &kept).len(), kept.len());
}

#[test]
fn gits_numbered_settings_stay_or_go_together() {
    let repo = Repo::new();
    let setting = |key, value| {
        [
            ("GIT_CONFIG_COUNT", "1"),
            ("GIT_CONFIG_KEY_0", key),
            ("GIT_CONFIG_VALUE_0", value),
        ]
    };
    assert_eq!(names_seen(&repo, &setting("safe.directory", "*")).len(), 3);
    assert_eq!(
        names_seen(
            &repo,
            &setting("http.extraHeader", "Authorization: Basic abcdefgh")
        )
        .len(),
        0
    );
}

#[test]
fn a_removed_value_cannot_be_read_from_the_processes_above() {
    if !sys::IS_LINUX {
        return eprintln!("not checked: only Linux shows an environment in /proc");
    }
    let script = r#"cat /proc/$PPID/environ "/proc/$(cut -d' ' -f4 /proc/$PPID/stat)/environ" > "$OUT/seen" 2>&1; echo end >> "$OUT/seen""#;
    let repo = Repo::with(&[sh_with("a", script, r#""confine": false"#)]);
    repo.call("run").env("DEMO_TOKEN", "made-up-value").run();
    has(&repo.read("../out/seen"), &["end"]);
    lacks(&repo.read("../out/seen"), &["made-up-value"]);
}

#[test]
fn values_and_url_passwords_are_masked_everywhere_before_any_cut() {
    let script = r#"printf 'made-up\033[1m-value https://me:p@ss@host/x short second-key-line\n'; printf 'made-up-value%3990s|' ''; exit 1"#;
    let repo = Repo::with(&[sh("a", script)]);
    let summary = repo.base.join("out/summary");
    let call = repo
        .call("run")
        .env("A_TOKEN", "made-up-value")
        .env("B_TOKEN", "short")
        .env("C_KEY", "first-key-line\nsecond-key-line");
    let printed = call
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_STEP_SUMMARY", &summary)
        .code(1)
        .run();
    has(
        &repo.ok("log a"),
        &["*** https://me:***@host/x short ***\n***  "],
    );
    lacks(
        &(printed
            + &repo
                .shell(r#"find .routines "$OUT" -type f -exec cat {} + | LC_ALL=C tr -cd ' -~'"#)
                .run()),
        &["value", "p@ss", "key-line"],
    );
}

#[test]
fn secrets_inside_urls_and_connection_strings_are_removed_and_masked() {
    for value in [
        "jdbc:postgresql://db/x?user=a&password=hunter2",
        "https://h/x?access_token=hunter2hunter2",
        "postgres://app:ab/hunter2@db/x",
        "https://hunter2hunter2hunter2@host/x",
        "Server=db;Password=hunter2;",
        "host=db password=hunter2",
        "host=db password='hunter2 hunter3'",
        "Server=db; Password=hunter2 hunter3;",
        "Driver={SQL Server};PWD={hunter2;hunter3}",
        "app:hunter2@tcp(db)/x",
        "jdbc:oracle:thin:app/hunter2@db:1521:x",
        "cache:6379,password=hunter2",
    ] {
        let repo = Repo::new();
        assert_eq!(
            names_seen(
                &repo,
                &[
                    ("NEUTRAL", value),
                    ("PLAIN", "http://h:80/a@b?page=123456789")
                ]
            ),
            ["PLAIN"]
        );
        repo.registry(&[entry("a", &["echo", value], "")]);
        repo.ok("run");
        assert!(
            repo.ok("log a").contains("***") && !repo.ok("log a").contains("hunter"),
            "{value}"
        );
    }
}

#[test]
fn a_password_from_a_connection_string_is_masked_on_its_own_too() {
    let repo = Repo::with(&[sh("a", "echo made-up-1 made-up-2 made-up-3 a.rs:12@x")]);
    repo.call("run")
        .env("ONE", "host=db password=made-up-1")
        .env("TWO", "Server=db; Password=made-up-2;")
        .env("THREE", "app:made-up-3@tcp(db)/x")
        .run();
    assert_eq!(repo.ok("log a"), "*** *** *** a.rs:12@x\n");
}
