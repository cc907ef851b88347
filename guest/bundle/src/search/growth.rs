//! Finds the inputs whose cost grows much faster than they do. Cost is the host's count of steps.

use std::io;

use probate_protocol::bundle::{Begin, Run};

use super::{
    Search,
    finding::{Finding, Kind, Point},
    inquiry::shrunk,
    lab::{Lot, Tried},
    shape::Side,
    stage::ask_the_driver,
    suspicion::{Class, Suspicion},
};
use crate::{
    draw::{
        input::{self, Input},
        pump::Pump,
    },
    host::Host,
};

/// Each lies beneath a usual limit on length, but for the last, which passes Python's own on digits and on recursion.
const SCREENED_SIZES: [usize; 4] = [44, 220, 1000, 5000];
const MAX_SIZE: usize = 10_000;
/// An item is larger than a character, and a search of a list needs this many to show.
const LEAST_TURNS: usize = 2048;
/// Growth that counts: the power of the size, twice in a row.
const STEEP: f64 = 1.7;
/// The subject indexes text beyond ASCII in linear time, where CPython does not. That cannot explain this much.
const STEEPER_THAN_INDEXING: f64 = 2.7;
/// And only once it matters: in all, and for each turn of the pump.
const LEAST_STEPS: u64 = 1_000_000;
const LEAST_STEPS_EACH: u64 = 400;
/// `text += more` reads all of the text again in the subject, and not in CPython. That comes to an eighth of the square
/// of its size, so a few such appends stay beneath this share of it.
const STEPS_OF_APPENDING: f64 = 0.4;
const MAX_STEP_LIMIT: u64 = 64_000_000;

/// Turns of a pump, and what they cost.
type Measured = (usize, Point);

fn power(low: (usize, u64), high: (usize, u64)) -> f64 {
    (high.1 as f64 / low.1.max(1) as f64).ln() / (high.0 as f64 / low.0 as f64).ln()
}

/// The power of the last two stretches, whichever is the less, if there are two.
fn steepness(points: &[Measured]) -> Option<f64> {
    let ended: Vec<_> =
        points.iter().filter(|it| !it.1.is_cut_off).map(|(turns, it)| (*turns, it.steps)).collect();
    let [.., first, second, third] = ended[..] else { return None };
    Some(power(first, second).min(power(second, third)))
}

fn is_costly(tried: &Tried) -> bool {
    tried.answer.is_costly()
}

impl Search<'_> {
    /// Tries some pumps at each size. Their inputs are judged like any others, so this also finds what only length breaks.
    pub(super) fn grow(&mut self, host: &mut Host, index: usize) -> io::Result<()> {
        self.warm(host, index)?;
        let (target, random) = (&self.targets[index], &mut self.random);
        let count = if target.mean_cost > 50_000 { 4 } else { 24 };
        let pumps = (0..count).filter_map(|_| {
            // Each way through the code may have a costly loop of its own, however it ends.
            let any = random.pick(&target.corpus.notable).filter(|_| random.one_in(2));
            Pump::draw(any.or_else(|| target.corpus.pick(random))?, &target.stock, random)
        });
        let mut pumps: Vec<(Pump, (usize, u64))> = pumps.map(|pump| (pump, (1, target.usual_cost))).collect();
        for (size, share) in SCREENED_SIZES.into_iter().zip([1, 1, 1, 4]) {
            pumps.truncate(count / share);
            let turns: Vec<usize> = pumps.iter().map(|(pump, _)| pump.turns_for(size)).collect();
            let inputs = pumps.iter().zip(&turns).map(|((pump, _), turns)| pump.at(*turns)).collect();
            let ran = self.attempt(host, index, inputs, self.targets[index].step_limit)?;
            let mut suspects = Vec::new();
            for (((pump, last), turns), (input, tried)) in pumps.iter_mut().zip(turns).zip(&ran) {
                let before = std::mem::replace(last, (turns, tried.cost));
                let (is_first, power) = (size == SCREENED_SIZES[0], power(before, *last));
                let is_early = is_first && tried.cost < LEAST_STEPS / 2;
                let is_steep = turns > before.0 && tried.cost > LEAST_STEPS / 20 && power > 1.3;
                // Of one that was cut off, the power is only a lower bound.
                if is_costly(tried) && (is_first || is_steep) {
                    suspects.push((f64::INFINITY, pump.clone(), Some(input)));
                } else if is_costly(tried) || is_steep && !is_early {
                    suspects.push((power, pump.clone(), None));
                }
            }
            // Those that were cut off are dealt with here.
            self.targets[index].docket.forget(&Class::Costly);
            suspects.sort_by(|a, b| b.0.total_cmp(&a.0));
            for (_, pump, cut_off) in suspects.into_iter().take(2) {
                if self.measure_and_report(host, index, pump)? {
                    return Ok(());
                }
                // A loop without end has no growth to measure.
                if let Some(input) = cut_off {
                    self.targets[index].docket.add(Suspicion::of(Class::Costly), input);
                    self.inquire(host)?;
                }
                if self.targets[index].is_slow {
                    return Ok(());
                }
            }
            let mut cut_off = ran.iter().map(|(_, tried)| is_costly(tried));
            pumps.retain(|_| cut_off.next() == Some(false));
        }
        Ok(())
    }

    /// The bundle as it is, after one small call that loads what has to be loaded.
    fn loaded_by(&mut self, host: &mut Host, index: usize, first: Input) -> io::Result<Side> {
        let target = &self.targets[index];
        let lot =
            Lot { keep: Some(self.loaded), ..Lot::new(&target.own.plain, vec![first], target.cold_limit()) };
        let is_kept = self.lab.try_one(host, lot)?[0].answer.is_ordinary();
        Ok(target.own.plain.at(if is_kept { Begin::Kept(self.loaded) } else { target.own.plain.from }))
    }

    fn costs(&mut self, host: &mut Host, side: &Side, input: Input, limit: u64) -> io::Result<Tried> {
        Ok(self.lab.try_one(host, Lot::new(side, vec![input], limit))?.swap_remove(0))
    }

    /// Its points, if its growth is steep.
    fn measure(
        &mut self,
        host: &mut Host,
        index: usize,
        side: &Side,
        pump: &Pump,
    ) -> io::Result<Option<Vec<Measured>>> {
        let limit = (4 * self.targets[index].step_limit).max(12 * LEAST_STEPS);
        let (mut points, mut turns, mut too_many) = (Vec::<Measured>::new(), 2, None);
        for _ in 0..24 {
            let input = pump.at(turns);
            let size = input::size(&input);
            let tried = self.costs(host, side, input, limit)?;
            if !tried.answer.is_ordinary() && !is_costly(&tried) {
                break;
            }
            let place = points.partition_point(|it| it.0 < turns);
            points.insert(place, (turns, Point { size, steps: tried.cost, is_cut_off: is_costly(&tried) }));
            too_many = if is_costly(&tried) { Some(turns) } else { too_many };
            let Some(&(most, last)) = points.iter().rfind(|it| !it.1.is_cut_off) else { break };
            let of_appending =
                if pump.is_text() { STEPS_OF_APPENDING * (last.size as f64).powi(2) } else { 0.0 };
            let matters =
                last.steps >= LEAST_STEPS.max(LEAST_STEPS_EACH * most as u64).max(of_appending as u64);
            match steepness(&points) {
                Some(power) if matters && power >= STEEP => {
                    if power < STEEPER_THAN_INDEXING
                        && self.is_excused(host, index, side, pump, most, limit)?
                    {
                        break;
                    }
                    points.truncate(
                        points.iter().position(|it| it.1.is_cut_off).map_or(usize::MAX, |at| at + 1),
                    );
                    return Ok(Some(points));
                }
                Some(power) if last.steps > LEAST_STEPS && power < 1.15 => break,
                _ => {
                    turns =
                        too_many.map_or(2 * most, |too_many| most.midpoint(too_many)).min(pump.most_turns())
                }
            }
            if turns == most
                || too_many.is_none() && size > MAX_SIZE / 2 && (most >= LEAST_TURNS || size > 4 * MAX_SIZE)
            {
                break;
            }
        }
        Ok(None)
    }

    /// Whether a square is no finding: because it comes of indexing, or because the time to tell ran out.
    fn is_excused(
        &mut self,
        host: &mut Host,
        index: usize,
        side: &Side,
        pump: &Pump,
        turns: usize,
        limit: u64,
    ) -> io::Result<bool> {
        let is_ascii = input::nodes(&pump.at(2)).into_iter().all(input::is_ascii);
        let (told, target) =
            (self.comes_of_indexing(host, side, pump, turns, limit)?, &mut self.targets[index]);
        if told.is_none() && self.lab.halt.is_some() {
            // A call that indexes is measured again and again, and so is often where the time ends.
            self.is_undecided |= !if is_ascii { target.decodes } else { target.indexes_slowly };
            return Ok(true);
        }
        let is_excused = told.unwrap_or(!is_ascii);
        target.indexes_slowly |= is_excused;
        target.decodes |= is_excused && is_ascii;
        Ok(is_excused)
    }

    /// Whether the call holds text beyond ASCII that grows, be it given or decoded, while the lines that it runs do not
    /// grow as a square. Counting lines is slow, so it is done with a fraction of the `turns`. Nothing if they could not be counted.
    fn comes_of_indexing(
        &mut self,
        host: &mut Host,
        side: &Side,
        pump: &Pump,
        turns: usize,
        limit: u64,
    ) -> io::Result<Option<bool>> {
        let (counting, counted, mut counts) = (host.new_slot(), host.new_slot(), Vec::new());
        let run = Run { from: side.from, keep: Some(counting), ..Run::default() };
        let is_counting = ask_the_driver(host, &mut self.lab, run, "line_count", "start")?.is_some();
        for times in [1, 2, 4].into_iter().filter(|_| is_counting) {
            let input = pump.at((times * turns.div_ceil(16)).min(pump.most_turns()));
            let lot = Lot::new(&side.at(Begin::Kept(counting)), vec![input], 10 * limit);
            if self.lab.try_one(host, Lot { keep: Some(counted), ..lot })?[0].answer.is_ordinary() {
                let run = Run { from: Begin::Kept(counted), ..Run::default() };
                let said = ask_the_driver(host, &mut self.lab, run, "line_count", "stop")?;
                counts.extend(said.iter().flatten().filter_map(|it| Some(input::integer_of(it)? as f64)));
            }
        }
        host.forget(counting)?;
        host.forget(counted)?;
        Ok(match counts[..] {
            [few, short, more, _, most, long] => {
                Some(long > short && most - more <= 3.0 * (more - few).max(1.0))
            }
            _ => None,
        })
    }

    fn measure_and_report(&mut self, host: &mut Host, index: usize, mut pump: Pump) -> io::Result<bool> {
        let side = &self.loaded_by(host, index, pump.at(1))?;
        let Some(mut points) = self.measure(host, index, side, &pump)? else { return Ok(false) };
        let (turns, known) = *points.iter().rfind(|it| !it.1.is_cut_off).expect("a steep pump has points");
        let (mut simplest, mut tries) = (pump.clone(), 0..24);
        'shrinking: loop {
            for (simpler, _) in simplest.simpler().into_iter().zip(&mut tries) {
                if is_costly(&self.costs(host, side, simpler.at(turns), known.steps / 4)?) {
                    simplest = simpler;
                    continue 'shrinking;
                }
            }
            break;
        }
        if simplest.at(1) != pump.at(1)
            && let Some(simpler) = self.measure(host, index, side, &simplest)?
        {
            (pump, points) = (simplest, simpler);
        }
        // The last stretch alone, since the power of an exponential never stops rising.
        let mut latest =
            points.iter().rev().filter(|it| !it.1.is_cut_off).map(|(turns, it)| (*turns, it.steps));
        let rate = match latest.next().zip(latest.next()).map_or(0.0, |(high, low)| power(low, high)) {
            ..2.5 => "as the square of its size".to_owned(),
            ..3.5 => "as the cube of its size".into(),
            _ => "faster than the cube of its size".into(),
        };
        let ended: Vec<Point> = points.iter().map(|it| it.1).filter(|it| !it.is_cut_off).collect();
        let (low, high) = (ended[ended.len() - 3], ended[ended.len() - 1]);
        let message = format!(
            "its cost grows {rate}: {} steps at size {}, and {} at size {}",
            low.steps, low.size, high.steps, high.size
        );
        let (most, last) = points[points.len() - 1];
        // Once more, so that the input which is reported is slow to the eye.
        if !last.is_cut_off && last.size < MAX_SIZE && 2 * most <= pump.most_turns() {
            let size = input::size(&pump.at(2 * most));
            let tried = self.costs(host, side, pump.at(2 * most), 4 * last.steps)?;
            let point = Point { size, steps: tried.cost, is_cut_off: is_costly(&tried) };
            points.extend((point.steps > last.steps).then_some((2 * most, point)));
        }
        let input = pump.at(points[points.len() - 1].0);
        self.report_slow(index, &input, message, points.into_iter().map(|it| it.1).collect());
        Ok(true)
    }

    fn report_slow(&mut self, index: usize, input: &Input, message: String, growth: Vec<Point>) {
        let target = &mut self.targets[index];
        // More inputs like it will come by chance, and need not run for long.
        (target.is_slow, target.step_limit) = (true, (20 * target.usual_cost).max(300_000));
        target.docket.report(Suspicion::of(Class::Costly));
        let finding = Finding::new(Kind::Slow, target.probe, &target.own.plain.shape, input, message);
        self.report(index, Finding { growth, ..finding });
    }

    /// An input that passed the step limit by chance. It may only have had to load something, or be large.
    pub(super) fn look_into_cost(&mut self, host: &mut Host, index: usize, input: Input) -> io::Result<()> {
        for pump in Pump::within(&input) {
            if self.measure_and_report(host, index, pump)? {
                return Ok(());
            }
        }
        let target = &self.targets[index];
        let (limit, endless) = (target.step_limit, target.endless(&input));
        let example = target.corpus.notable.first().unwrap_or(&input).clone();
        let side = self.loaded_by(host, index, example)?;
        let files_opened = self.lab.files_opened;
        let tried = self
            .lab
            .try_one(host, Lot { goes_on: false, ..Lot::new(&side, vec![input.clone(); 2], endless) })?;
        if !is_costly(&tried[0]) || self.lab.files_opened > files_opened {
            if !is_costly(&tried[0]) {
                self.judge_at_length(host, index, &input, 2 * endless)?;
            }
            let target = &mut self.targets[index];
            if tried[1].answer.is_ordinary() && tried[1].cost < limit / 2 {
                target.corpus.notable.push(input);
                target.warmed_at = 0;
            } else {
                target.step_limit = (2 * limit).min(MAX_STEP_LIMIT).max(limit);
            }
            self.doubt(index, Suspicion::of(Class::Costly));
            return Ok(());
        }
        let (lab, ends) = (&mut self.lab, 30 * limit);
        let began = lab.effort;
        let simplest = shrunk(input.clone(), |offers| {
            if lab.halt.is_some() || lab.effort > began + ends {
                return Ok(Err(()));
            }
            let tried =
                lab.try_one(host, Lot { goes_on: false, ..Lot::new(&side, offers.to_vec(), limit) })?;
            Ok(Ok(tried.iter().position(is_costly)))
        })?;
        let is_borne_out = simplest != input
            && is_costly(&self.lab.try_one(host, Lot::new(&side, vec![simplest.clone()], endless))?[0]);
        let (input, usual) = (if is_borne_out { simplest } else { input }, self.targets[index].usual_cost);
        let point = Point { size: input::size(&input), steps: endless, is_cut_off: true };
        let message = format!("had not ended after {endless} steps, where an example takes at most {usual}");
        self.report_slow(index, &input, message, vec![point]);
        Ok(())
    }
}
