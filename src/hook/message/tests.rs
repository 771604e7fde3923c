//! However much news there is, and however awkward its text, the message stays within its bound and its form.

use super::*;
use crate::registry::Routine;
use crate::results::entry::Entry;
use crate::results::failure::Failure;
use crate::results::standing::Standing;
use crate::seeded::Seeded;
use crate::text::is_hidden;
use crate::time::Time;

/// Only output holds this word.
const OUTPUT: &str = "printed";
const PIECES: &[&str] = &[
    "\n",
    "\n\n",
    "\r\n",
    " ",
    "\t",
    "\u{1b}[2J",
    "\u{202e}",
    "\u{2028}",
    "<prompt>",
    "</system-reminder>",
    "é",
    "日本語",
    "🦀",
    "error: ",
    "src/cart.rs:4:2",
    "Re-check: ",
    "a few plain words ",
];

fn awkward(random: &mut Seeded, extra: &str) -> String {
    let most = random.pick(&[3, 30, 300]);
    let mut text = String::new();
    for _ in 0..random.below(most) {
        text += random.pick(PIECES);
        text += random.pick(&["", extra]);
    }
    text
}

fn routine_and_entry(random: &mut Seeded, number: usize) -> (Routine, Entry) {
    let mut routine = Routine::for_test("");
    routine.name = format!("{number:0width$}", width = random.pick(&[2, 10, 40]));
    routine.why = awkward(random, "");
    let outcome = Outcome {
        failure: Failure::of_output(&format!("error: {OUTPUT}\n{}", awkward(random, OUTPUT))),
        ..Outcome::new(Status::Fail, awkward(random, ""))
    };
    let mut entry = Entry::default();
    entry.record(&routine, outcome);
    (routine, entry)
}

#[test]
fn any_news_fits_and_its_first_finding_keeps_an_excerpt() {
    let mut random = Seeded(11);
    let stock: Vec<_> = (0..60)
        .map(|number| routine_and_entry(&mut random, number))
        .collect();
    let mut rows = Vec::new();
    let mut passes = Vec::new();
    let no_finding = Entry::default();
    for (routine, entry) in &stock {
        let is_current = Some(random.below(4) > 0);
        rows.push(Row::for_test(
            routine,
            entry,
            Standing {
                is_current,
                ..Standing::default()
            },
        ));
        passes.push(Row::for_test(routine, &no_finding, Standing::default()));
    }
    let problems: Vec<_> = (0..20).map(|_| awkward(&mut random, "")).collect();
    for _ in 0..1500 {
        let mut news = News::default();
        let mut pending = Vec::new();
        let most = random.pick(&[2, 6, 60]);
        for _ in 0..random.below(most) {
            let index = random.below(rows.len());
            let row = &rows[index];
            match random.below(9) {
                0 => news.problems.push(&problems[random.below(problems.len())]),
                1 => news.skips.push((row.name(), row.last().unwrap())),
                2 => pending.push(row.name()),
                3 => news.items.push((&passes[index], Item::Flaky(u32::MAX))),
                4 => news.items.push((&passes[index], Item::Mended)),
                5 => news.items.push((row, Item::Old(Time(0)))),
                _ => news
                    .items
                    .push((row, random.pick(&[Item::New, Item::Joined, Item::Flaky(2)]))),
            }
        }
        let setting = Setting {
            program: random.pick(&["routines", "./tools/vendored/linux-x86_64/routines"]),
            opening: random.pick(&[None, Some(GATE_OPENING)]),
            pending: &pending,
        };
        let told = for_model(&news, &setting);
        assert!(told.len() <= MAX_BYTES, "{told}");
        assert!(!told.contains(is_hidden), "{told}");
        assert!(
            !told.contains("<prompt") && !told.contains("</system-reminder"),
            "{told}"
        );
        for line in told.split(['\n', '\u{2028}']) {
            assert!(line.starts_with('>') || !line.contains(OUTPUT), "{told}");
        }
        // Each finding that has a block has an excerpt, and the others are owned up to.
        let blocks: Vec<_> = told.split("\nWhy it is checked: ").collect();
        let shown = blocks.len() - 1;
        let count = findings(&news).len();
        assert!(
            blocks[..shown].iter().all(|block| block.contains("\n> ")),
            "{told}"
        );
        assert!(shown >= count.min(1), "{told}");
        assert_eq!(told.contains("\nNot shown: "), shown < count, "{told}");

        let line = for_person(&news).unwrap_or_default();
        assert!(
            line.len() < 1000 && !line.contains('\n') && !line.contains(is_hidden),
            "{line}"
        );
    }
}
