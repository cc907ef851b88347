//! What changes to an input are made of: all that the examples and the bundle have shown, within bounds.

use std::{collections::HashSet, rc::Rc};

use probate_protocol::subject::{Float, Value};
use probate_python::constants::Constants;

use super::{
    input::{self, Text, chars},
    pattern::Pattern,
    random::Random,
    types::Types,
};

const MAX_OF_A_KIND: usize = 2000;
const MAX_WORD: usize = 100;

/// Each is tried as it is, and one above and below.
#[rustfmt::skip]
const BOUNDARIES: [i128; 30] = [
    0, 0, 1, -1, 7, 10, 12, 24, 29, 31, 60, 64, 100, 128, 256, 366, 1000, 1024, 1900, 2000, 10_000, 1 << 15, 1 << 16, 1 << 31,
    -(1 << 31), 1 << 32, 1 << 53, 1 << 63, -(1 << 63), 1 << 64,
];

#[derive(Default)]
pub struct Stock {
    pub words: Vec<Text>,
    pub integers: Vec<i128>,
    pub floats: Vec<f64>,
    pub patterns: Vec<Rc<Pattern>>,
    /// The characters of the examples.
    pub alphabet: Vec<char>,
    /// The values within the examples, each with its key if it has one.
    pub parts: Vec<(Option<Value>, Value)>,
    /// Whether an item of a list or a dict may change its type. An argument itself never does.
    pub retypes: bool,
    pub types: Types,
    /// The length that a text or a list does not pass by chance.
    pub longest: usize,
    known: HashSet<Text>,
}

fn add<T: PartialEq>(known: &mut Vec<T>, item: T) {
    if known.len() < MAX_OF_A_KIND && !known.contains(&item) {
        known.push(item);
    }
}

impl Stock {
    pub fn add_word(&mut self, word: Text) {
        if (1..=MAX_WORD).contains(&word.len())
            && self.words.len() < MAX_OF_A_KIND
            && self.known.insert(word.clone())
        {
            self.words.push(word);
        }
    }

    pub fn add_constants(&mut self, constants: &Constants) {
        constants.texts.iter().for_each(|text| self.add_word(chars(text)));
        constants.integers.iter().for_each(|number| add(&mut self.integers, *number));
        constants.floats.iter().for_each(|number| add(&mut self.floats, *number));
        self.retypes |= constants.tests_types;
    }

    pub fn add_operand(&mut self, operand: &Value) {
        match operand {
            Value::Int(_) => {
                input::integer_of(operand).into_iter().for_each(|it| add(&mut self.integers, it))
            }
            Value::Float(Float(number)) if number.is_finite() => add(&mut self.floats, *number),
            Value::List(members) => members.iter().for_each(|member| self.add_operand(member)),
            _ => input::text_of(operand).into_iter().for_each(|word| self.add_word(word)),
        }
    }

    pub fn add_example(&mut self, example: &[Value]) {
        self.types.learn(example);
        for node in input::nodes(example).into_iter().take(MAX_OF_A_KIND) {
            let text = input::text_of(node).unwrap_or_default();
            self.longest = self.longest.max(300).max(2 * text.len());
            text.into_iter().for_each(|c| add(&mut self.alphabet, c));
            self.add_operand(if input::children(node).next().is_some() { &Value::None } else { node });
            let keys = if let Value::Dict(entries) = node { entries.as_slice() } else { &[] };
            let small = input::children(node)
                .enumerate()
                .filter(|(_, it)| input::size(std::slice::from_ref(it)) < 400);
            for (index, child) in small.take(50) {
                add(&mut self.parts, (keys.get(index).map(|(key, _)| key.clone()), child.clone()));
            }
        }
    }

    pub fn word(&self, random: &mut Random) -> Text {
        match random.pick(&self.patterns) {
            Some(pattern) if random.one_in(4) => pattern.sample(random),
            _ => random.pick(&self.words).cloned().unwrap_or_default(),
        }
    }

    pub fn integer(&self, random: &mut Random) -> i128 {
        let own = random.pick(&self.integers).copied().filter(|_| !random.one_in(3));
        let number = own.unwrap_or_else(|| random.among(BOUNDARIES));
        let number = if random.one_in(8) { number.saturating_neg() } else { number };
        number.saturating_add(random.among([-1, 0, 0, 1]))
    }
}
