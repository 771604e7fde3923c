//! Whether the registry lists routines, and whether each could start.

use super::Diagnosis;
use crate::registry::{Registry, program};
use crate::repo::Project;
use std::collections::HashMap;

pub fn examine(diagnosis: &mut Diagnosis, project: &Project, registry: &Registry) {
    let place = project.show(&project.registry);
    match registry.routines.len() {
        0 => diagnosis.problem(format!("registry: {place} lists no routines; add one")),
        1 => diagnosis.ok(format!("registry: {place} lists 1 routine")),
        count => diagnosis.ok(format!("registry: {place} lists {count} routines")),
    }

    let root = project.root();
    // Many routines may share a program, so each is looked for once.
    let mut searches = HashMap::new();
    for routine in &registry.routines {
        let name = &routine.name;
        let missing = routine
            .requires
            .iter()
            .find(|path| !root.join(path).exists());
        if let Some(path) = missing {
            diagnosis.note(format!("routine {name}: skipped until {path} exists"));
            continue;
        }
        for complaint in &routine.unknown_keys {
            diagnosis.problem(format!("routine {name}: {complaint}"));
        }
        let folder = program::folder(routine, root);
        let program = program::expand(&routine.command[0], &folder, root);
        let search_path = routine.search_path();
        let is_found = *searches
            .entry((&routine.command[0], &routine.cwd, search_path))
            .or_insert_with(|| program::find(&program, &folder, search_path).is_some());
        if !is_found {
            let program = program.display();
            let fix = "install it, make it executable, or correct the command";
            diagnosis.problem(format!(
                "routine {name}: the program {program} was not found; {fix}"
            ));
        }
    }
}
