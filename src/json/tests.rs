use super::*;
use crate::seeded::Seeded;

fn random_text(random: &mut Seeded) -> String {
    let pieces = [
        "a", "\"", "\\", "/", "\n", "\0", "\u{1b}", "é", "🙂", "\u{2028}", "##[", "//", " ",
    ];
    (0..random.below(5)).map(|_| random.pick(&pieces)).collect()
}

fn random_value(random: &mut Seeded, depth: usize) -> Json {
    match random.below(if depth == 0 { 4 } else { 6 }) {
        0 => random.pick(&[None, Some(true), Some(false)]).into(),
        1 => (random.below(2000) as i64 - 1000).into(),
        2 => (random.below(2000) as f64 / 7.0).into(),
        3 => random_text(random).into(),
        4 => Json::list((0..random.below(4)).map(|_| random_value(random, depth - 1))),
        _ => random_object(random, depth - 1),
    }
}

fn random_object(random: &mut Seeded, depth: usize) -> Json {
    (0..random.below(4)).fold(object! {}, |object, index| {
        object.with(
            &format!("{index}{}", random_text(random)),
            random_value(random, depth),
        )
    })
}

#[test]
fn what_is_written_reads_back() {
    let mut random = Seeded(1);
    for _ in 0..2000 {
        let json = random_value(&mut random, 4);
        for text in [json.line(), json.pretty()] {
            assert_eq!(parse(text.as_bytes()).as_ref(), Ok(&json), "{text}");
            assert!(!text.contains("##[") && !text.contains('\u{1b}'), "{text}");
        }
    }
}

#[test]
fn damaged_text_is_refused_at_a_real_place_or_reads_as_a_stable_value() {
    let mut random = Seeded(2);
    for _ in 0..5000 {
        let mut bytes = random_value(&mut random, 3).pretty().into_bytes();
        let at = random.below(bytes.len());
        match random.below(3) {
            0 => bytes.truncate(at),
            1 => bytes[at] = random.pick(b"\\\"[]{},:u0-e.\xff\xc3"),
            _ => drop(bytes.remove(at)),
        }
        match parse(&bytes) {
            Ok(json) => assert_eq!(parse(json.line().as_bytes()), Ok(json)),
            Err(mistake) => assert!(describe("f", &bytes, vec![mistake]).starts_with("f:")),
        }
    }
}

#[test]
fn the_grammar_is_strict() {
    for text in [
        "01", "1.", ".5", "+1", "1e", "-", "NaN", "[1 2]", "[,]", "{\"a\"}", "{a:1}", "\"\\x\"",
        "\"\t\"", "1 1",
    ] {
        assert!(parse(text.as_bytes()).is_err(), "{text}");
    }
    assert_eq!(parse(br#""\ud83d\ude42\u00e9\/""#), Ok("🙂é/".into()));
    assert_eq!(parse(b"-0.5E+1").unwrap().as_i64(), Some(-5));
}

#[test]
fn nesting_stops_at_128() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(parse(nested(128).as_bytes()).is_ok());
    assert!(
        parse(nested(129).as_bytes())
            .unwrap_err()
            .message
            .contains("128")
    );
}

#[test]
fn duplicates_are_found_in_large_objects_too() {
    let members: String = (0..40).map(|index| format!("\"k{index}\": 0, ")).collect();
    assert!(
        parse(format!("{{{members}\"k7\": 1}}").as_bytes())
            .unwrap_err()
            .message
            .contains("\"k7\"")
    );
}

#[test]
fn places_count_characters_under_any_line_ending() {
    for ending in ["\n", "\r\n", "\r"] {
        let text = format!("\u{feff}[{ending}\"é\" x]");
        let mistake = parse(text.as_bytes()).unwrap_err();
        assert!(describe("f", text.as_bytes(), vec![mistake]).starts_with("f:2:5: "));
    }
}

#[test]
fn removing_what_was_appended_gives_the_bytes_back() {
    let mut random = Seeded(3);
    for _ in 0..1000 {
        let object = random_object(&mut random, 2).with("last", 1);
        let text = match random.below(4) {
            0 => object.line(),
            1 => object.indented("\t").replace('\n', "\r\n"),
            2 => object
                .pretty()
                .replace("\"last\": 1", "/* a, */ \"last\": 1 // b,"),
            _ => format!("\u{feff}{}", object.pretty()),
        };
        let added = random_value(&mut random, 2);
        let longer = edit::append(
            &text,
            &parse_with_comments(text.as_bytes()).unwrap(),
            Some("new"),
            &added,
        );
        let reread = parse_with_comments(longer.as_bytes()).unwrap();
        assert_eq!(reread, object.clone().with("new", added));
        assert_eq!(edit::remove(&longer, &reread, object.members().len()), text);
        let shorter = edit::remove(&longer, &reread, random.below(reread.members().len()));
        assert_eq!(
            parse_with_comments(shorter.as_bytes())
                .unwrap()
                .members()
                .len(),
            object.members().len()
        );
    }
}

#[test]
fn the_count_of_values_is_limited_and_the_length_of_strings_is_not() {
    let zeros = |count: usize| format!("[{}0]", "0,".repeat(count - 1));
    assert!(parse_message(zeros(99_999).as_bytes()).is_ok());
    let refusal = parse_message(zeros(100_000).as_bytes()).unwrap_err();
    assert_eq!(refusal.message, "more values than the limit of 100000");
    let refusal = parse(zeros(500_000).as_bytes()).unwrap_err();
    assert_eq!(refusal.message, "more values than the limit of 500000");

    let roomy = Json::list(vec!["2027-01-01 ok"; 600_000]).pretty();
    assert!(parse(roomy.as_bytes()).is_ok());
}

#[test]
fn the_list_of_mistakes_is_limited() {
    let halves = format!("\"{}\"", r"\ud83d".repeat(5000));
    assert_eq!(parse_message(halves.as_bytes()).unwrap().1.len(), 1000);
}
