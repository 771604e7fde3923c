//! The manual's example project, with a clock, an `origin`, and stand-ins for its tools.
//!
//! Only the programs named here are on `PATH`, so no sample depends on what the machine has installed.

use crate::support::*;
use std::cell::RefCell;

pub const RIGHT: &str = "def total(prices):\n    return sum(prices)\n";
pub const WRONG: &str = "def total(prices):\n    return max(prices)\n";
const PYPROJECT: &str = "[project]\nname = \"shop\"\n\n[tool.pytest.ini_options]\n\n[tool.ruff]\n";
const SET_UP: &str = r#"
    ln -s "$BIN" ../bin/routines
    for tool in git sh cat grep sed; do ln -s "$(command -v $tool)" ../bin/; done
    for tool in python3 ruff npm lychee; do cp "$STAND_INS/$tool.sh" ../bin/$tool; chmod +x ../bin/$tool; done
    git init -q --bare -b main ../origin
    git remote add origin ../origin
"#;

pub struct Shop {
    pub repo: Repo,
    now: RefCell<String>,
}

/// A hook's answer. What was not said is empty. At `stop`, text for the model continues the turn.
#[derive(Debug, Default, PartialEq)]
pub struct Told {
    pub model: String,
    pub person: String,
}

impl Shop {
    pub fn new() -> Shop {
        let repo = Repo::named("shop");
        repo.write("pyproject.toml", PYPROJECT);
        repo.write("shop/cart.py", RIGHT);
        repo.write("tests/test_cart.py", "from shop.cart import total\n");
        repo.write("README.md", "See [setup](docs/setup.md).\n");
        repo.write("docs/setup.md", "Install it.\n");
        repo.write(".gitignore", ".routines\nnode_modules\n");
        // Where writes cannot be watched, the first session would hear of that too.
        repo.write(".routines/.told-unconfined", "");
        repo.shell(SET_UP)
            .env("STAND_INS", source("tests/data/manual"))
            .run();
        let shop = Shop {
            repo,
            now: RefCell::new("2027-01-04T08:00:00Z".into()),
        };
        shop.push();
        shop
    }

    /// Sets the clock to a `day` of January 2027, whose 4th is a Monday.
    pub fn at(&self, day: u32, time: &str) {
        self.now.replace(format!("2027-01-{day:02}T{time}:00Z"));
    }

    /// Commits everything and pushes it.
    pub fn push(&self) {
        self.repo.commit();
        self.repo.shell("git push -q -u origin main").run();
    }

    /// Somebody else clones `origin` into `folder`, commits there, and runs `script`.
    pub fn elsewhere(&self, folder: &str, script: &str) {
        let commit =
            "echo pass > tests/test_tax.py; git add tests; git commit -q -m 'Test the tax'";
        let script = format!("git clone -q ../origin {folder}; cd {folder}; {commit}; {script}");
        self.repo.shell(&script).run();
    }

    pub fn shell(&self, command: &str) -> Call {
        self.repo
            .shell(command)
            .env("PATH", self.repo.base.join("bin"))
            .at(&self.now.borrow())
    }

    /// What a person sees who types `command`. `run` goes to a pipe, which leaves out its live line.
    pub fn types(&self, command: &str) -> String {
        let shown = if command.starts_with("routines run") {
            self.shell(command).finish().stdout
        } else {
            on_terminal(self.shell(command))
        };
        self.at_home(&shown)
    }

    /// One event of a Claude Code session. The run that it started has ended on return.
    pub fn event(&self, event: &str, session: &str) -> Told {
        let root = &self.repo.root;
        let payload =
            format!(r#"{{"session_id": "{session}", "source": "startup", "cwd": {root:?}}}"#);
        let answer = self
            .shell(&format!("routines hook claude {event}"))
            .env("CLAUDE_PROJECT_DIR", root)
            .input(payload)
            .run();
        self.repo.settle();
        let answer = Json::parse(if answer.is_empty() { "{}" } else { &answer });
        let text = |path| match answer.find(path) {
            Some(_) => self.at_home(answer.at(path)),
            None => String::new(),
        };
        Told {
            model: text("hookSpecificOutput/additionalContext"),
            person: text("systemMessage"),
        }
    }

    /// A session's start. The routines run first, so the answer is the same however slow the machine is.
    pub fn start(&self, session: &str) -> Told {
        self.types("routines run");
        self.event("start", session)
    }

    fn at_home(&self, text: &str) -> String {
        text.replace(self.repo.base.to_str().unwrap(), "/home/me")
    }
}
