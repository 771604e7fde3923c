use super::*;

impl Zone {
    /// A made-up zone whose offset goes from `first` to `second` at `change`.
    pub fn changing_once(first: i64, change: Time, second: i64) -> Zone {
        let changes = vec![(change, second)];
        Zone::new(
            "test",
            Offsets {
                first,
                changes,
                rule: None,
            },
        )
    }
}
