//! What holds for every input that is made, tried on many.

use std::rc::Rc;

use probate_protocol::subject::Value;

use super::{
    data,
    domain::Domain,
    input::{self, Input, float, integer, is_like},
    neighbours,
    pattern::Pattern,
    pump::Pump,
    random::Random,
    shrink, solve,
    stock::Stock,
};
use crate::suite::literal::Literal;

fn text(text: &str) -> Value {
    Value::Str(text.into())
}

fn examples() -> Vec<Input> {
    let record = Value::Dict(vec![(text("id"), integer(7)), (text("tags"), Value::List(vec![text("a")]))]);
    let pair = Value::Tuple(vec![Value::Moment("2024-02-29".into()), Value::Set(vec![integer(1)])]);
    let others = [
        record,
        pair,
        Value::Bytes("00ff31".into()),
        float(0.5),
        integer(i128::MIN),
        Value::List(Vec::new()),
    ];
    [text("ab-12.é"), text("")].into_iter().chain(others).map(|it| vec![it]).collect()
}

#[test]
fn every_change_keeps_the_type_and_can_be_written_in_a_suite() {
    let random = &mut Random::new(&"1".parse().unwrap(), "");
    let operands = [
        text(""),
        text("b-"),
        integer(0),
        integer(12),
        integer(i128::MAX),
        Value::List(vec![text("id"), integer(3)]),
    ];
    for (index, example) in examples().into_iter().enumerate() {
        let mut stock = Stock::default();
        stock.add_example(&example);
        stock.retypes = index == 2;
        stock.patterns.extend(Pattern::of_bundle(r"(?:[a-c]+\.)*\d{2,}", 0).map(Rc::new));
        let mut input = example.clone();
        for turn in 0..300 {
            input = data::changed(if turn % 10 == 0 { &example } else { &input }, &example, &stock, random);
            let mut made = vec![input.clone()];
            if turn % 50 < 2 {
                let compared =
                    (random.pick(&operands).unwrap().clone(), random.pick(&operands).unwrap().clone());
                let (likely, guesses) = solve::turn_all(&input, [&compared]);
                let simpler = shrink::simpler(&input);
                assert!(simpler.iter().all(|it| shrink::rank(it) < shrink::rank(&input)));
                made.extend([likely, guesses, simpler, neighbours::of(&input, &stock)].concat());
            }
            let pumps = Pump::draw(&input, &stock, random).into_iter().chain(Pump::within(&input));
            made.extend(pumps.take(usize::from(turn % 5 == 0)).map(|it| it.at(it.turns_for(60))));
            for it in made {
                assert!(is_like(&it[0], &example[0]) && Literal::of(&it[0]).is_some(), "{it:?}");
            }
        }
    }
}

#[test]
fn items_keep_their_type_unless_the_bundle_tests_types() {
    let (random, example) =
        (&mut Random::new(&"1".parse().unwrap(), ""), vec![Value::List(vec![integer(1)])]);
    for retypes in [false, true] {
        let mut stock = Stock::default();
        stock.add_example(&example);
        stock.retypes = retypes;
        let is_mixed = |it: Input| input::children(&it[0]).any(|item| !matches!(item, Value::Int(_)));
        assert_eq!((0..500).any(|_| is_mixed(data::changed(&example, &example, &stock, random))), retypes);
    }
}

#[test]
fn a_range_is_drawn_to_its_ends_and_missed_by_one() {
    let (range, random) =
        (Domain::range(integer(1), integer(500)).unwrap(), &mut Random::new(&"1".parse().unwrap(), ""));
    let drawn: Vec<Value> =
        (0..200).flat_map(|_| [range.sample(random).unwrap(), range.near_miss(random)]).collect();
    for (number, holds) in [(0, false), (1, true), (500, true), (501, false)] {
        assert!(drawn.contains(&integer(number)) && range.holds(&integer(number)) == Some(holds), "{number}");
    }
    assert_eq!(
        (range.holds(&text("1")), range.holds(&float(1.0)), range.holds(&float(f64::NAN))),
        (None, None, Some(false))
    );
}
