//! The places where two lists of lines differ, by Myers's shortest edit.

use std::ops::Range;

/// Past so many lines that differ, what is left is one place: time and memory grow with their square.
const MAX_EDITS: usize = 3000;

/// Each place, as its range in `old` and its range in `new`.
pub fn places<T: PartialEq>(old: &[T], new: &[T]) -> Vec<(Range<usize>, Range<usize>)> {
    // For each number of edits `d`, how far in `old` each diagonal gets. Diagonal `i` has had `i` deletions.
    let mut rows: Vec<Vec<usize>> = Vec::new();
    let deletes = |row: &[usize], i: usize| i > 0 && (i == row.len() || row[i - 1] >= row[i]);
    let mut end = None;
    while end.is_none() && rows.len() <= MAX_EDITS {
        let d = rows.len();
        let reach = |i: usize| {
            let mut x = rows.last().map_or(0, |row| if deletes(row, i) { row[i - 1] + 1 } else { row[i] });
            while x < old.len() && new.get(x + d - 2 * i) == Some(&old[x]) {
                x += 1;
            }
            x
        };
        let row: Vec<usize> = (0..=d).map(reach).collect();
        end = (0..=d).find(|i| row[*i] == old.len() && row[*i] + d - 2 * i == new.len());
        rows.push(row);
    }
    let Some(mut i) = end else {
        let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        return vec![(start..old.len(), start..new.len())];
    };
    let mut found: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for (d, row) in rows.iter().enumerate().rev().skip(1) {
        let deleted = usize::from(deletes(row, i));
        i -= deleted;
        let (x, y) = (row[i], row[i] + d - 2 * i);
        let (gone, come) = (x..x + deleted, y..y + 1 - deleted);
        match found.last_mut().filter(|next| (next.0.start, next.1.start) == (gone.end, come.end)) {
            Some(next) => (next.0.start, next.1.start) = (x, y),
            None => found.push((gone, come)),
        }
    }
    found.reverse();
    found
}

#[cfg(test)]
mod tests {
    use super::places;

    #[test]
    fn undoing_every_place_gives_the_old_lines() {
        let words = |number: u32| (0..number % 7).map(|at| (number / 7) >> at & 1).collect::<Vec<_>>();
        for (old, new) in (0..224).flat_map(|a| (0..224).map(move |b| (words(a), words(b)))) {
            let mut undone = new.clone();
            for (was, is) in places(&old, &new).into_iter().rev() {
                undone.splice(is, old[was].iter().copied());
            }
            assert_eq!(undone, old, "{new:?}");
        }
        assert_eq!(places(b"abcde", b"aXcdeY"), [(1..2, 1..2), (5..5, 5..6)]);
    }
}
