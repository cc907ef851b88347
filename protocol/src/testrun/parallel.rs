//! Shares work on many files among the cores.

use std::{sync::Mutex, thread};

/// Fewer files are not worth a thread.
const SHARE: usize = 256;

/// What `work` gives for each item, in order. Every thread has ended by then.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results: Vec<Vec<R>> = items.chunks(SHARE).map(|_| Vec::new()).collect();
    let threads = thread::available_parallelism().map_or(1, usize::from).min(results.len());
    let shares = Mutex::new(items.chunks(SHARE).zip(&mut results));
    let next = || shares.lock().ok()?.next();
    let drain = || {
        while let Some((share, results)) = next() {
            results.extend(share.iter().map(&work));
        }
    };
    thread::scope(|scope| {
        // Where no thread can be had, this one does it all.
        (1..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, drain)));
        drain();
    });
    results.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_item_is_done_once_and_in_order() {
        for len in [0, 1, 256, 257, 5000] {
            let items: Vec<_> = (0..len).collect();
            assert_eq!(super::map(&items, |it| *it), items);
        }
    }
}
