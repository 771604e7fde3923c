//! Follows a task through the tasks and shell scripts that it calls, to all the commands that it may run.
//!
//! Whatever cannot be followed is unknown, never harmless.

use super::folder::Folder;
use super::hazards::{self, Hazard, has_any};
use super::projects::{Kind, Project};
use super::shell::{self, base_name};
use super::tasks;
use crate::text::head;
use crate::text::is_among;

/// Past this many commands and tasks, the rest is unknown. That also ends every cycle.
const MAX_STEPS: usize = 500;
const SHOWN_BYTES: usize = 60;
/// They run several scripts of a package, each named by an argument.
const SCRIPT_RUNNERS: &str = "npm-run-all npm-run-all2 run-s run-p";
/// With one of these words, a script's name stands for those of other packages.
const ACROSS_PACKAGES: &str = "turbo lerna nx -r --recursive --filter -F -C --dir --cwd --prefix -ws \
    --workspace --workspaces workspace workspaces";

/// What a task was found to do.
#[derive(Default)]
pub struct Trail {
    /// The first hazard, with the command that has it.
    pub hazard: Option<(Hazard, String)>,
    /// The first command that is not known to only check.
    pub unknown: Option<String>,
    /// The tasks that it runs, itself too: the folder, kind and name of each.
    pub tasks: Vec<(String, Kind, String)>,
    /// The commands that it runs, from their program on, each with its folder.
    pub commands: Vec<(String, String)>,
    /// Whether it names a path above its folder.
    pub looks_up: bool,
    pub uses_uv: bool,
}

pub fn task(projects: &[Project], project: &Project, name: &str) -> Trail {
    let mut follower = Follower {
        projects,
        trail: Trail::default(),
        steps: 0,
    };
    follower.task(&project.folder, project.kind, name, &[]);
    follower.trail
}

struct Follower<'a> {
    projects: &'a [Project<'a>],
    trail: Trail,
    steps: usize,
}

fn shown(command: &[String]) -> String {
    head(&command.join(" "), SHOWN_BYTES).into()
}

impl Follower<'_> {
    fn doubt(&mut self, command: &[String]) {
        self.trail.unknown.get_or_insert(shown(command));
    }

    fn may_go_on(&mut self) -> bool {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            self.trail.unknown.get_or_insert("...".into());
        }
        self.steps <= MAX_STEPS
    }

    /// Says whether there is such a task.
    fn task(&mut self, folder: &Folder, kind: Kind, name: &str, arguments: &[String]) -> bool {
        if !self.may_go_on() {
            return true;
        }
        let tasks = tasks::named(folder, kind, name);
        for task in &tasks {
            self.trail
                .tasks
                .push((folder.path.clone(), kind, task.name.clone()));
            // What such tests reach is in their code, which we do not read.
            if task.name.contains("integration") || task.name.contains("e2e") {
                self.trail
                    .hazard
                    .get_or_insert((Hazard::Network, task.name.clone()));
            }
            if kind == Kind::Node {
                self.script(folder, &format!("{} {}", task.script, arguments.join(" ")));
            } else {
                // Each line of a recipe starts in the folder again.
                for line in task.script.lines() {
                    self.script(folder, line);
                }
            }
            for need in &task.needs {
                if !self.task(folder, kind, need, &[]) {
                    self.doubt(std::slice::from_ref(need));
                }
            }
        }
        !tasks.is_empty()
    }

    fn script(&mut self, folder: &Folder, script: &str) {
        let mut folder = folder.clone();
        self.trail.looks_up |= script.contains("../") || script.contains(" ..");
        self.trail.uses_uv |= script.contains("uv run");
        for command in shell::commands(script) {
            if let [program, target] = &command[..]
                && program == "cd"
                && folder.has(target)
            {
                folder = folder.enter(target);
            } else {
                self.command(&folder, &command);
            }
        }
    }

    fn command(&mut self, folder: &Folder, whole: &[String]) {
        if !self.may_go_on() {
            return;
        }
        for (index, word) in whole.iter().enumerate() {
            let target = whole.get(index + 1);
            if word == ">" && !target.is_some_and(|path| path.starts_with("/dev/")) {
                self.doubt(whole);
            }
            if let Some((_, inner)) = word.split_once("$(").or(word.split_once('`')) {
                self.script(folder, inner);
            }
        }
        let command = shell::from_program(whole);
        let (path, arguments) = match command {
            [path, arguments @ ..] => (path.as_str(), arguments),
            [] => ("true", command),
        };
        let program = base_name(path);
        if is_among(path, "echo printf test [ [[") {
            return;
        }
        let hazard = hazards::in_flags(whole)
            .or(hazards::of_program(program, arguments))
            .or(hazard_in_settings(folder, program, arguments));
        if let Some(hazard) = hazard {
            self.trail.hazard.get_or_insert((hazard, shown(whole)));
            return;
        }
        self.trail
            .commands
            .push((folder.path.clone(), command.join(" ")));

        // A file of the project's may have the name of any tool.
        let is_own_file = path.contains('/') && !path.contains("bin/");
        let emits_nothing = is_among(program, "tsc vue-tsc")
            && arguments.is_empty()
            && folder.text("tsconfig.json").contains("\"noEmit\": true");
        if !is_own_file && (emits_nothing || hazards::only_checks(program, arguments)) {
            return;
        }
        match program {
            "make" => self.recipes(folder, Kind::Make, command),
            "just" => self.recipes(folder, Kind::Just, command),
            "npm" | "pnpm" | "yarn" | "bun" | "turbo" | "lerna" | "nx" => {
                self.package_call(folder, command)
            }
            "npx" | "bunx" => self.command(folder, arguments),
            _ if is_among(program, SCRIPT_RUNNERS) => self.recipes(folder, Kind::Node, command),
            _ => self.other(folder, command),
        }
    }

    /// A command whose arguments name tasks.
    fn recipes(&mut self, folder: &Folder, kind: Kind, command: &[String]) {
        let mut folder = folder.clone();
        let mut is_any_named = false;
        for pair in command.windows(2) {
            if pair[0] == "-C" {
                folder = folder.enter(&pair[1]);
            } else if !pair[1].starts_with('-') {
                is_any_named = true;
                if !self.task(&folder, kind, &pair[1], &[]) {
                    self.doubt(command);
                }
            }
        }
        if !is_any_named {
            self.doubt(command);
        }
    }

    /// `npm run lint -- -w`, `yarn eslint .` or `pnpm -r test`.
    fn package_call(&mut self, folder: &Folder, command: &[String]) {
        let mut rest = &command[1..];
        while rest
            .first()
            .is_some_and(|word| word.starts_with('-') || is_among(word, "run run-script"))
        {
            rest = &rest[1..];
        }
        let [name, arguments @ ..] = rest else {
            return self.doubt(command);
        };
        if is_across_packages(command) {
            self.doubt(command);
            for project in self.projects {
                if project.kind == Kind::Node && project.folder != *folder {
                    for name in rest {
                        self.task(&project.folder, Kind::Node, name, &[]);
                    }
                }
            }
            return;
        }
        // pnpm takes a pattern, as in `pnpm run /^test:/`.
        let name = match name.strip_prefix("/^") {
            Some(pattern) => pattern.replace(".*", "*").replace('/', "*"),
            None => name.clone(),
        };
        if !self.task(folder, Kind::Node, &name, arguments) {
            self.command(folder, rest);
        }
    }

    /// A shell script is read. Any other program is unknown, and may run its arguments.
    fn other(&mut self, folder: &Folder, command: &[String]) {
        let program = &command[0];
        let arguments = &command[1..];
        if is_among(program, "sh bash concurrently") && !arguments.is_empty() {
            for argument in arguments {
                self.script(folder, &argument.replace("npm:", "npm run "));
            }
            return;
        }
        let text = folder.text(program);
        let first_line = text.lines().next().unwrap_or_default();
        let is_shell_script = (first_line.starts_with("#!") && first_line.contains("sh"))
            || (program.ends_with(".sh") && !text.is_empty());
        if is_shell_script {
            self.script(folder, &text);
        }
        if !is_shell_script || !arguments.is_empty() {
            self.doubt(command);
            self.command(folder, arguments);
        }
    }
}

fn is_across_packages(command: &[String]) -> bool {
    // Yarn and Bun hand `-w` to the script.
    let is_npm = command[0].ends_with("npm");
    for word in command.iter().take_while(|word| *word != "--") {
        let flag = word.split('=').next().unwrap_or_default();
        if is_among(flag, ACROSS_PACKAGES) || (is_npm && flag == "-w") {
            return true;
        }
    }
    false
}

/// What a tool does because of the project's settings, whatever its arguments say.
pub fn hazard_in_settings(folder: &Folder, program: &str, arguments: &[String]) -> Option<Hazard> {
    let top = Folder::top(folder.root);
    match program {
        "ruff" if !has_any(arguments, "format --diff") => {
            let files = "pyproject.toml ruff.toml .ruff.toml";
            let settings = (folder.texts(files) + &top.texts(files)).replace(' ', "");
            let fixes = settings.contains("fix=true") && !has_any(arguments, "--no-fix");
            (fixes || settings.contains("fix-only=true")).then_some(Hazard::Rewrites)
        }
        "pytest" => {
            let settings = folder.texts("pyproject.toml pytest.ini setup.cfg tox.ini");
            let (_, options) = settings.split_once("addopts")?;
            let options = options
                .split("\n[")
                .next()?
                .replace(['"', '\'', ',', '[', ']'], " ");
            hazards::in_flags(&shell::words(&options))
        }
        "vitest" => folder
            .text("package.json")
            .contains("@vitest/browser")
            .then_some(Hazard::Browser),
        // They download a tool that the project does not depend on.
        "npx" | "bunx" => {
            let tool = shell::from_program(arguments).first()?;
            let packages = folder.text("package.json") + &top.text("package.json");
            let package = if tool == "tsc" { "typescript" } else { tool };
            (!packages.contains(&format!("{package}\":"))).then_some(Hazard::Network)
        }
        _ => None,
    }
}
