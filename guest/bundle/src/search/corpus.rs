//! The inputs that have shown something new, from which the next ones are made. Its size is bounded.

use std::collections::{HashSet, VecDeque};

use super::{answer::Stance, atlas::Bits, lab::Tried};
use crate::draw::{
    characters::{Kinds, kinds},
    input::{self, Input},
    random::Random,
};

const MAX_ENTRIES: usize = 1024;
/// Of one entry, unless it is an example.
const MAX_SIZE: usize = 1500;
/// A tree may be this much larger than that and than its examples, which count up to a limit.
const TREE_SIZE: usize = 4000;
const MAX_TREE_SIZE: usize = 30_000;
const MAX_REMEMBERED: usize = 200_000;

#[derive(Clone, Default)]
pub struct Corpus {
    /// The examples, and each input that took a new branch or gave a new kind of answer.
    pub notable: Vec<Input>,
    /// Those of them that were accepted.
    pub accepted: Vec<Input>,
    /// Those that only came closer to something.
    promising: VecDeque<Input>,
    /// Their comparisons are still to be turned. With `true`, all their neighbours are to be tried too.
    pub unsolved: VecDeque<(Input, bool)>,
    /// Two for each branch: taken by an input that was accepted, and by one that was not.
    ways: Bits,
    signs: Bits,
    kinds: Kinds,
    offered: HashSet<u64>,
    more_size: usize,
    /// The size of the largest entry.
    largest: usize,
}

impl Corpus {
    pub fn of_trees(largest_example: usize) -> Self {
        Self { more_size: TREE_SIZE + largest_example.min(MAX_TREE_SIZE), ..Self::default() }
    }

    /// Keeps the input if it is new in some way. `tried` is what came of it in each bundle.
    pub fn consider(&mut self, input: &Input, tried: &[&Tried], stance: Stance, is_example: bool) {
        let is_accepted = stance == Stance::Accepted;
        let (mut is_notable, mut is_promising) = (is_example && self.notable.len() < MAX_ENTRIES / 8, false);
        for it in tried {
            it.path.iter().for_each(|way| is_notable |= self.ways.add(2 * way + u32::from(is_accepted)));
            it.signs.iter().for_each(|sign| is_promising |= self.signs.add(*sign));
        }
        if is_accepted {
            let before = self.kinds;
            self.kinds |= kinds(input);
            is_notable |= self.kinds != before;
        }
        if !(is_notable || is_promising)
            || !tried[0].answer.is_ordinary()
            || !is_example && input::size(input) > MAX_SIZE + self.more_size
        {
            return;
        }
        self.largest = self.largest.max(input::size(input));
        if is_notable && self.notable.len() < MAX_ENTRIES {
            self.notable.push(input.clone());
            self.accepted.extend(is_accepted.then(|| input.clone()));
            let place = self.unsolved.iter().take(32).take_while(|(_, is_first)| *is_first).count();
            self.unsolved.insert(place, (input.clone(), is_accepted || is_example));
        } else {
            self.promising.push_front(input.clone());
            self.promising.truncate(MAX_ENTRIES);
            self.unsolved.push_back((input.clone(), false));
        }
        self.unsolved.truncate(MAX_ENTRIES);
    }

    /// How many inputs may be made of its entries at once.
    pub fn most_copies(&self) -> usize {
        input::most_copies(self.largest)
    }

    /// The newer are the likelier, since each has come further than those before.
    pub fn pick(&self, random: &mut Random) -> Option<&Input> {
        let chosen = match random.below(8) {
            0..=2 => random.pick(&self.accepted),
            3 => self.notable.iter().rev().nth(random.small(self.notable.len())),
            4 | 5 => self.promising.get(random.small(self.promising.len())),
            _ => None,
        };
        chosen.or_else(|| random.pick(&self.notable))
    }

    pub fn all(&self) -> impl Iterator<Item = &Input> {
        self.notable.iter().chain(&self.promising)
    }

    /// For another rival, which has seen none of these inputs.
    pub fn begin_again(&mut self) {
        self.offered.clear();
        self.unsolved = self.accepted.iter().map(|it| (it.clone(), true)).take(8).collect();
    }

    /// Whether this is the first time that it is asked about the input, as far as it remembers.
    pub fn is_untried(&mut self, input: &Input) -> bool {
        if self.offered.len() == MAX_REMEMBERED {
            self.offered.clear();
        }
        self.offered.insert(input::fingerprint(input))
    }
}
