//! Sorts a suite's probes into calls that differ only in the values of some arguments.

use std::collections::{HashMap, HashSet};

use probate_protocol::subject::Value;

use super::shape::{Shape, arguments_of, can_vary};
use crate::{
    draw::{input::fingerprint, tree},
    suite::{Probe, Start, Suite},
};

pub struct Family<'a> {
    /// The examples first, and then the properties.
    pub probes: Vec<&'a Probe>,
    pub shape: Shape,
}

/// The call itself or, if none of its arguments can vary, the last step that has one.
fn varying_step(probe: &Probe, can_vary: impl Fn(&Value) -> bool) -> usize {
    let last = probe.call.given.len();
    let found = (0..=last).rev().find(|&step| arguments_of(&probe.call, step).any(&can_vary));
    probe.property.as_ref().map(|it| it.step).or(found).unwrap_or(last)
}

/// A script or a test is run by the driver, and has no argument that means anything to a search.
pub fn is_a_call(probe: &Probe) -> bool {
    probe.start == Start::Import
}

pub fn families<'a>(suite: &Suite, probes: impl IntoIterator<Item = &'a Probe>) -> Vec<Family<'a>> {
    let (mut families, mut known) = (Vec::<Family>::new(), HashMap::new());
    let ruled: HashSet<_> =
        suite.probes.iter().filter(|it| it.property.is_some()).map(|it| (&it.module, &it.target)).collect();
    for probe in probes {
        // A property speaks of one tree alone.
        let varies_trees = !ruled.contains(&(&probe.module, &probe.target));
        let can_vary = |it: &Value| can_vary(it) || varies_trees && tree::root(it, &probe.mounts).is_some();
        let step = varying_step(probe, can_vary);
        let places =
            arguments_of(&probe.call, step).enumerate().filter(|(_, it)| can_vary(it)).map(|(at, _)| at);
        let blank = Shape::blank(probe, step, places.collect());
        let call = blank.call_with(&vec![Value::None; blank.places.len()]);
        let key = serde_json::to_string(&(&probe.module, &probe.target, step, &call, &blank.mounts))
            .expect("plain data");
        let index = *known.entry(key).or_insert(families.len());
        if index == families.len() {
            families.push(Family {
                probes: Vec::new(),
                shape: Shape::new(probe, step, blank.places, &suite.manner(probe)),
            });
        }
        families[index].probes.push(probe);
    }
    for Family { probes, shape } in &mut families {
        probes.sort_by_key(|it| it.property.is_some());
        // An argument that is the same in every example, while another changes, is a setting.
        let inputs: Vec<_> = probes.iter().map(|it| shape.input_of(it)).collect();
        let is_drawn = |place| probes.iter().flat_map(|it| &it.property).any(|it| it.drawn.contains(place));
        let differs =
            |at: usize| inputs.iter().any(|it| fingerprint(&it[at..=at]) != fingerprint(&inputs[0][at..=at]));
        let varied = shape.places.iter().enumerate().filter(|(at, place)| is_drawn(place) || differs(*at));
        let varied: Vec<usize> = varied.map(|(_, place)| *place).collect();
        if !varied.is_empty() && varied != shape.places {
            *shape = Shape::new(probes[0], shape.step, varied, &suite.manner(probes[0]));
        }
    }
    families
}
