//! A stream of numbers that depends on the seed alone, and not on the machine.

use std::hash::{BuildHasher, RandomState};

use probate_protocol::{Sha256, bundle::Seed};

/// The standard library keys each of these with random bytes from the host.
pub fn fresh_seed() -> Seed {
    let keyed = RandomState::new();
    format!("{:016x}{:016x}", keyed.hash_one(0), keyed.hash_one(1)).parse().expect("hex digits")
}

/// SplitMix64.
pub struct Random(u64);

impl Random {
    /// Each `purpose` has a stream of its own.
    pub fn new(seed: &Seed, purpose: &str) -> Self {
        let digest = Sha256::of(format!("{seed} {purpose}").as_bytes());
        Self(u64::from_le_bytes(digest.as_bytes().as_chunks().0[0]))
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// Zero if `bound` is.
    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % (bound as u64).max(1)) as usize
    }

    pub fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high.saturating_sub(low) + 1)
    }

    /// Up to `most`, with each doubling as likely as the next.
    pub fn small(&mut self, most: usize) -> usize {
        let bits = self.between(0, most.max(1).ilog2() as usize + 1);
        self.below((1 << bits).min(most) + 1)
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    pub fn among<T: Copy, const N: usize>(&mut self, items: [T; N]) -> T {
        items[self.below(N)]
    }

    /// Keeps `most` of the items, if there are more.
    pub fn thin<T>(&mut self, items: &mut Vec<T>, most: usize) {
        for index in (0..most).take(if items.len() > most { most } else { 0 }) {
            let other = self.between(index, items.len() - 1);
            items.swap(index, other);
        }
        items.truncate(most);
    }
}
