//! Stable sorting for the whole program. Each use of std's own adds 4 KB to the binary, so all share this one.

use std::cmp::Ordering;

pub fn ascending<T: Ord>(items: &mut [T]) {
    by(items, T::cmp);
}

pub fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let mut sources = order(items.len(), &|one, other| {
        compare(&items[one], &items[other])
    });
    // Each cycle of the order is walked once. A place that is filled becomes its own source.
    for start in 0..items.len() {
        let mut place = start;
        while sources[place] != start {
            let source = sources[place];
            items.swap(place, source);
            sources[place] = place;
            place = source;
        }
        sources[place] = place;
    }
}

/// The numbers below `count`, ordered by `compare`.
#[inline(never)]
fn order(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    order.sort_by(|one, other| compare(*one, *other));
    order
}

/// The places in `keys`, the one with the smallest key first.
pub fn smallest_first(keys: &[usize]) -> Vec<usize> {
    order(keys.len(), &|one, other| keys[one].cmp(&keys[other]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::seeded::Seeded;

    #[test]
    fn it_agrees_with_the_stable_sort_of_std() {
        let mut random = Seeded(1);
        for length in 0..200 {
            let mut ours: Vec<_> = (0..length).map(|at| (random.below(20), at)).collect();
            let mut expected = ours.clone();
            expected.sort_by_key(|(key, _)| *key);
            by(&mut ours, |one, other| one.0.cmp(&other.0));
            assert_eq!(ours, expected);
        }
    }
}
