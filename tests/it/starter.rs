//! The starter: which checks `init` finds in a project, what it leaves out, and what it says about both.

use crate::support::*;

const REGISTRY: &str = "docs/routines.json";
const NO_CHECK: &str = "found no check for this project; add its commands to docs/routines.json";

fn project(files: &[(&str, &str)]) -> Repo {
    let repo = Repo::new();
    for (path, content) in files {
        repo.write(path, content);
    }
    repo
}

/// What `init` says about the starter. The registry that it wrote must be valid.
fn account(repo: &Repo) -> Vec<String> {
    let output = repo.ok("init");
    repo.ok("due");
    let lines = output.lines().filter_map(|line| line.strip_prefix("  - "));
    lines.map(String::from).collect()
}

fn package(scripts: &str) -> String {
    format!(r#"{{"scripts": {{{scripts}}}}}"#)
}

#[test]
fn the_starter_registry_fits_the_project_and_an_existing_one_stays() {
    let scripts = package(r#""test": "node --test", "lint": "eslint --fix .""#);
    let settings = "[tool.ruff]\n[tool.mypy]\n";
    for (files, names) in [
        (&[("Cargo.toml", "")][..], "cargo-test"),
        (
            &[("Cargo.toml", "[lints.clippy]"), ("rustfmt.toml", "")],
            "cargo-fmt cargo-clippy cargo-test",
        ),
        (&[("package.json", &scripts)], "npm-test"),
        (
            &[("pyproject.toml", settings), ("tests/test_a.py", "")],
            "ruff mypy pytest",
        ),
        (&[("tests/test_a.py", "import unittest")], "unittest"),
        (&[("go.mod", "")], "go-test"),
        (&[("go.mod", ""), (".golangci.yml", "")], "go-vet go-test"),
    ] {
        let repo = project(files);
        repo.write("CLAUDE.md", "x".repeat(50_000));
        repo.ok("init");
        assert_eq!(
            repo.ok("due").replace('\n', " "),
            format!("{names} handoff ")
        );
        repo.ok("run --strict --name handoff");
    }
    let repo = Repo::with(&[sh("mine", "true")]);
    assert!(account(&repo).is_empty());
    assert_eq!(repo.ok("due"), "mine\n");
}

#[test]
fn a_script_that_rewrites_watches_or_installs_is_left_out_with_the_reason() {
    for (scripts, reason) in [
        (
            r#""lint": "npm run lint:fix", "lint:fix": "eslint --fix .""#,
            "`eslint --fix .` may rewrite files",
        ),
        (
            r#""lint": "eslint .", "prelint": "prettier --write .""#,
            "`prettier --write .` may rewrite files",
        ),
        (
            r#""lint": "eslint .", "postlint": "prettier -w .""#,
            "`prettier -w .` may rewrite files",
        ),
        (
            r#""lint": "yarn style -w", "style": "prettier .""#,
            "`prettier . -w` may rewrite files",
        ),
        (
            r#""lint": "run-p lint:*", "lint:a": "eslint .", "lint:b": "jest -u""#,
            "`jest -u` may rewrite files",
        ),
        (
            r#""lint": "concurrently 'npm:a'", "a": "biome check --write""#,
            "`biome check --write` may rewrite files",
        ),
        (
            r#""lint": "pnpm run /^lint:/", "lint:a": "black .""#,
            "`black .` may rewrite files",
        ),
        (
            r#""lint": "sh tools/lint.sh""#,
            "`black .` may rewrite files",
        ),
        (
            r#""lint": "find . -exec gofmt -w {} +""#,
            "`-exec gofmt -w {} +` may rewrite files",
        ),
        (
            r#""lint": "make style""#,
            "`ruff format .` may rewrite files",
        ),
        (
            r#""lint": "pre-commit run -a""#,
            "`pre-commit run -a` may rewrite files",
        ),
        (r#""lint": "ruff check""#, "`ruff check` may rewrite files"),
        (
            r#""lint": "npm run integration", "integration": "node a.js""#,
            "`integration` may install or use the network",
        ),
        (r#""lint": "tsc --watch""#, "`tsc --watch` keeps running"),
        (
            r#""lint": "npm ci && eslint .""#,
            "`npm ci` may install or use the network",
        ),
        (
            r#""lint": "npx eslint .""#,
            "`npx eslint .` may install or use the network",
        ),
    ] {
        let repo = project(&[
            ("package.json", &package(scripts)),
            ("tools/lint.sh", "set -e\nblack .\n"),
            (
                "Makefile",
                "TOOL := ruff\nstyle: tidy\ntidy:\n\t@$(TOOL) format .\n",
            ),
            ("ruff.toml", "fix = true\n"),
        ]);
        assert_eq!(
            account(&repo),
            [NO_CHECK, &format!("left out `npm run lint`: {reason}")]
        );
    }
}

#[test]
fn what_cannot_be_followed_runs_only_where_writes_are_watched() {
    for (scripts, unknown) in [
        (r#""lint": "node tools/lint.js""#, "node tools/lint.js"),
        (r#""lint": "cat a > b""#, "cat a > b"),
        (r#""lint": "tools/eslint""#, "tools/eslint"),
        (r#""lint": "npm run lint""#, "..."),
    ] {
        let repo = project(&[("package.json", &package(scripts))]);
        let line = format!(
            "chose npm-lint: `npm run lint`, only where writes are watched: `{unknown}` might write"
        );
        assert_eq!(account(&repo), [line]);
        assert_eq!(
            Json::parse(&repo.read(REGISTRY)).at("routines/0/confine"),
            "required"
        );
    }
}

#[test]
fn projects_in_subfolders_are_found_but_not_fixtures_or_vendored_code() {
    let frontend = r#"{"scripts": {"test": "vitest"}, "devDependencies": {"vitest": "1"}}"#;
    let repo = project(&[
        (".gitignore", "scratch/\n"),
        ("backend/pyproject.toml", ""),
        ("backend/uv.lock", ""),
        ("backend/tests/test_a.py", ""),
        ("backend/tests/fixtures/a/go.mod", ""),
        ("frontend/package.json", frontend),
        ("frontend/node_modules/a/package.json", frontend),
        ("vendor/a/go.mod", ""),
        ("scratch/go.mod", ""),
        ("submodule/.git", ""),
        ("submodule/go.mod", ""),
    ]);
    assert_eq!(
        account(&repo),
        [
            "chose backend-pytest: `{python} -m pytest -q` in backend",
            "chose frontend-npm-test: `npm run test` in frontend"
        ]
    );
    let expected = r#"[
        {"name": "backend-pytest", "cadence": "daily", "timeout_s": 1800, "command": ["{python}", "-m", "pytest", "-q"],
         "why": "The tests pass", "cwd": "backend", "inputs": ["/backend/"], "requires": ["backend/.venv"],
         "env": {"UV_NO_SYNC": "1"}, "ci": true},
        {"name": "frontend-npm-test", "cadence": "daily", "timeout_s": 1800, "command": ["npm", "run", "test"],
         "why": "The tests pass", "cwd": "frontend", "inputs": ["/frontend/"], "requires": ["frontend/node_modules"],
         "env": {"CI": "true"}, "ci": true}]"#;
    let registry = Json::parse(&repo.read(REGISTRY));
    assert_eq!(
        &registry.find("routines").unwrap().items()[..2],
        Json::parse(expected).items()
    );
}

#[test]
fn a_makefile_or_justfile_is_enough_and_finding_nothing_is_said() {
    let repo = project(&[(
        "my app/Makefile",
        "test: lint\n\ttest -e ../good\nlint:\n\t@true\n",
    )]);
    assert_eq!(
        account(&repo),
        ["chose my-app-make-test: `make test` in my app"]
    );
    repo.fails("run");
    repo.write("good", "");
    repo.ok("run --strict");
    assert_eq!(
        Json::parse(&repo.read(REGISTRY)).at("routines/0/inputs/0"),
        "."
    );

    let recipes = "flags := '--fix'\nlint:\n  ruff check {{ flags }}\ntest *more='-x tests':\n  pytest {{more}}\ncheck file:\n  true\n";
    assert_eq!(
        account(&project(&[("justfile", recipes)])),
        [
            "chose just-test: `just test`",
            "left out `just lint`: `ruff check --fix` may rewrite files"
        ]
    );
    assert_eq!(account(&project(&[("main.c", "")])), [NO_CHECK]);
}

#[test]
fn scripts_run_under_their_own_manager_and_none_needs_a_browser() {
    let scripts = package(
        r#""check": "tsc --noEmit", "lint:check": "eslint .", "format:check": "prettier -c .", "test": "playwright test""#,
    );
    for (lock_file, manager) in [
        ("pnpm-lock.yaml", "pnpm"),
        ("bun.lock", "bun"),
        ("yarn.lock", "yarn"),
    ] {
        assert_eq!(
            account(&project(&[("package.json", &scripts), (lock_file, "")])),
            [
                format!("chose {manager}-check: `{manager} run check`"),
                format!("chose {manager}-format-check: `{manager} run format:check`"),
                format!("chose {manager}-lint-check: `{manager} run lint:check`"),
                format!("left out `{manager} run test`: `playwright test` needs a browser"),
            ]
        );
    }
    let repo = project(&[
        (
            "package.json",
            r#"{"packageManager": "pnpm@9.0.0", "workspaces": ["apps/*"], "scripts": {"lint": "pnpm -r lint"}}"#,
        ),
        (
            "apps/web/package.json",
            &package(r#""lint": "eslint --fix", "test": "jest""#),
        ),
    ]);
    assert_eq!(
        account(&repo),
        [
            "chose web-pnpm-test: `pnpm run test` in apps/web",
            "left out `pnpm run lint`: `eslint --fix` may rewrite files",
            "left out `pnpm run lint` in apps/web: `eslint --fix` may rewrite files"
        ]
    );
}

#[test]
fn the_projects_own_commands_come_first_and_nothing_is_stricter() {
    let python = |path, content| {
        account(&project(&[
            ("pyproject.toml", "[tool.mypy]\n"),
            ("pkg/__init__.py", ""),
            ("deploy/a.py", ""),
            ("tests/a.py", ""),
            (path, content),
        ]))
    };
    assert_eq!(
        python("Makefile", "lint:\n\tmypy pkg tests\n"),
        ["chose make-lint: `make lint`"]
    );
    assert_eq!(
        python(
            "tox.ini",
            "[testenv]\ncommands = mypy pkg tests deploy {posargs}\n"
        ),
        ["chose mypy: `{python} -m mypy pkg tests ./deploy`"]
    );
    assert_eq!(
        python("Makefile", "lint:\n\tflake8\n"),
        ["chose make-lint: `make lint`"]
    );
    assert_eq!(
        python("README.md", ""),
        ["chose mypy: `{python} -m mypy pkg`"]
    );

    for (step, clippy) in [
        ("- run: cargo clippy", "cargo clippy --locked"),
        (
            "- run: cargo clippy -- -D warnings",
            "cargo clippy --locked -- -D warnings",
        ),
    ] {
        let repo = project(&[
            ("Cargo.toml", "[workspace]\n"),
            ("member/Cargo.toml", ""),
            (".github/workflows/ci.yml", step),
        ]);
        assert_eq!(
            account(&repo),
            [
                &format!("chose cargo-clippy: `{clippy}`"),
                "chose cargo-test: `cargo test --locked --workspace`"
            ]
        );
    }
}

#[test]
fn new_files_are_indented_like_the_package_and_have_a_heading() {
    for indent in ["\t", "    "] {
        let repo = project(&[(
            "package.json",
            &format!("{{\n{indent}\"name\": \"a\"\n}}\n"),
        )]);
        repo.ok("init --agent claude --mcp");
        for path in [REGISTRY, ".claude/settings.json", ".mcp.json"] {
            assert!(
                repo.read(path).starts_with(&format!("{{\n{indent}\"")),
                "{path}"
            );
        }
        let instructions = repo.read("AGENTS.md");
        assert!(
            instructions
                .starts_with("# Instructions for coding agents\n\n<!-- routines:begin -->\n")
        );
        assert!(instructions.lines().all(|line| line.len() <= 80));
        repo.ok("init --remove");
        assert!(!repo.exists("AGENTS.md"));
    }
}

#[test]
fn init_and_doctor_say_when_teammates_get_no_hooks() {
    let advice = "Claude Code: git ignores .claude/settings.json, so teammates get no hooks; \
                  to share them, run `git add -f .claude/settings.json`\n";
    let repo = project(&[(".gitignore", ".claude/\n")]);
    let doctor = || repo.shell("\"$BIN\" doctor || true").run();
    has(&repo.ok("init --agent claude"), &[advice]);
    has(&doctor(), &[advice]);
    repo.shell("git add -f .claude/settings.json").run();
    lacks(
        &(repo.ok("init --agent claude") + &doctor()),
        &["teammates"],
    );
}
