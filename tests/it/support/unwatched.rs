//! Where writes cannot be watched, reports and hooks say so. Other tests compare whole outputs without those words.
//!
//! `confinement/unwatched.rs` checks the words themselves.

const REMARK: &str = "ran unconfined (only Linux can watch writes): ";
const NOTICE: &str =
    "checks run unconfined here, so they could change files: only Linux can watch writes";

/// `output` as it would be on Linux.
pub fn as_if_watched(output: &str) -> String {
    if super::sys::IS_LINUX {
        return output.into();
    }
    let mut kept = String::new();
    for line in without_notice_among_news(output).split_inclusive('\n') {
        if line.starts_with(REMARK) {
            // The blank line above it.
            kept.pop();
        } else if !line.contains(NOTICE) {
            kept += line;
        }
    }
    kept
}

/// Leaves the notice only in an answer that has nothing else to say.
fn without_notice_among_news(output: &str) -> String {
    let mut output = output.to_owned();
    for form in [
        format!("; also, {NOTICE}"),
        format!(r#", "systemMessage": "routines: {NOTICE}""#),
        format!(r"\nroutines: {NOTICE}"),
        format!(r"routines: {NOTICE}\n"),
        format!(r"\n{NOTICE}"),
    ] {
        output = output.replace(&form, "");
    }
    output
}
