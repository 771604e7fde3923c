//! What happens to each of a routine's writes. It should behave as it does by hand, and yet change nothing.

/// What a call would do to a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// Write it, make it, or move something onto it.
    Write,
    /// Remove it, or move it away.
    Remove,
    /// Give it a second name, through which it could be written.
    Link,
}

/// Where a path lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Area {
    /// Outside the repository's checkouts, under `writes`, or in a folder that git ignores.
    Free,
    /// A checkout, apart from the rest here.
    Checkout,
    /// Git's objects and LFS data.
    GitObjects,
    /// The rest of git's folder, and the files that we write.
    Reserved,
}

/// What is at the path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occupant {
    Nothing,
    /// A file that this routine made.
    Own,
    /// A file that git ignores.
    Ignored,
    /// An ignored `.env*` file, which nothing could bring back.
    Secrets,
    /// Any other file, or one that git did not answer for.
    Work,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    /// Allow it, and remember that the routine made this file.
    AllowNew,
    /// Send it to a private copy.
    Redirect,
    /// Refuse it, and count the file as one that would change.
    RefuseChange,
    /// Refuse it, and say so in the note.
    Refuse,
}

pub fn decide(action: Action, area: Area, occupant: Occupant) -> Verdict {
    match (area, occupant, action) {
        (Area::Free, _, _) => Verdict::Allow,
        // There is nothing to remove or link, which the kernel will say.
        (_, Occupant::Nothing, Action::Remove | Action::Link) => Verdict::Allow,
        (Area::Reserved, _, _) => Verdict::Refuse,
        (_, Occupant::Nothing | Occupant::Own, Action::Write) => Verdict::AllowNew,
        (_, Occupant::Own, _) => Verdict::Allow,
        // A local clone links objects, and git never writes to one.
        (Area::GitObjects, _, Action::Link) => Verdict::Allow,
        (Area::GitObjects, _, _) => Verdict::Refuse,
        (Area::Checkout, Occupant::Ignored, _) => Verdict::Allow,
        (Area::Checkout, Occupant::Secrets, _) => Verdict::Refuse,
        (Area::Checkout, Occupant::Work, Action::Write) => Verdict::Redirect,
        (Area::Checkout, Occupant::Work, Action::Remove) => Verdict::RefuseChange,
        (Area::Checkout, Occupant::Work, Action::Link) => Verdict::Refuse,
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    #[test]
    fn each_place_has_its_verdicts_for_writing_removing_and_linking() {
        for (area, occupant, expected) in [
            (Area::Free, Occupant::Work, [Allow, Allow, Allow]),
            (Area::Free, Occupant::Nothing, [Allow, Allow, Allow]),
            (
                Area::Checkout,
                Occupant::Work,
                [Redirect, RefuseChange, Refuse],
            ),
            (Area::Checkout, Occupant::Nothing, [AllowNew, Allow, Allow]),
            (Area::Checkout, Occupant::Own, [AllowNew, Allow, Allow]),
            (Area::Checkout, Occupant::Ignored, [Allow, Allow, Allow]),
            (Area::Checkout, Occupant::Secrets, [Refuse, Refuse, Refuse]),
            (
                Area::GitObjects,
                Occupant::Nothing,
                [AllowNew, Allow, Allow],
            ),
            (Area::GitObjects, Occupant::Own, [AllowNew, Allow, Allow]),
            (Area::GitObjects, Occupant::Work, [Refuse, Refuse, Allow]),
            (Area::Reserved, Occupant::Nothing, [Refuse, Allow, Allow]),
            (Area::Reserved, Occupant::Work, [Refuse, Refuse, Refuse]),
        ] {
            let actions = [Action::Write, Action::Remove, Action::Link];
            let verdicts = actions.map(|action| decide(action, area, occupant));
            assert_eq!(verdicts, expected, "{area:?}, {occupant:?}");
        }
    }
}
