//! Imports the bundle on another date and platform, with other variables and another seed, and compares its answers.

use std::{collections::HashSet, io};

use jiff::{Timestamp, civil::date, tz::TimeZone};
use probate_protocol::{
    bundle::{Attempt, Begin, Ending, Run, Slot},
    subject::Value,
};

use super::{
    Search,
    contrast::differ,
    finding::{Finding, Kind},
    lab::Lot,
    shape::Side,
};
use crate::{
    draw::{
        input::{self, Input},
        solve,
    },
    host::Host,
    live::verdict::Verdict,
    records::result::ProbeStatus,
    suite::{driver_call, search_format::Circumstance},
};

/// Far ahead, long ago, and days that code likes to treat apart. Between them they have every day of the week.
const DAYS: [(i16, i8, i8); 8] = [
    (2199, 12, 31),
    (2001, 9, 9),
    (2040, 2, 29),
    (2031, 6, 13),
    (2038, 1, 23),
    (2030, 4, 1),
    (2036, 12, 25),
    (2050, 1, 1),
];
const HOUR: u64 = 3600;
const MAX_VALUES: usize = 200;

/// One way in which a world differs.
#[derive(Clone)]
pub enum Difference {
    Date(u64),
    Platform(&'static str),
    Variables(String),
    Seed(u32),
}

impl Difference {
    pub fn cause(&self) -> Circumstance {
        match self {
            Self::Date(_) => Circumstance::Date,
            Self::Platform(_) => Circumstance::Platform,
            Self::Variables(_) => Circumstance::Environment,
            Self::Seed(_) => Circumstance::Seed,
        }
    }

    pub fn said(&self) -> String {
        match self {
            Self::Date(seconds) => {
                format!("at {}", Timestamp::from_second(*seconds as i64).unwrap_or_default())
            }
            Self::Platform(name) => format!("where the platform is {name}"),
            Self::Variables(value) => {
                format!("with every environment variable set to {}", probate_common::json::quoted(value))
            }
            Self::Seed(_) => "with other random numbers".into(),
        }
    }
}

impl Search<'_> {
    pub(super) fn a_date(&mut self, turn: usize) -> u64 {
        let random = &mut self.random;
        let years = self.atlas.constants_near(&["time", "date"]).into_iter().flat_map(|it| &it.integers);
        let years: Vec<i16> = years.filter(|it| (1971..2200).contains(*it)).map(|it| *it as i16).collect();
        let year = random
            .pick(&years)
            .copied()
            .filter(|_| random.one_in(2))
            .unwrap_or(random.between(2000, 2060) as i16);
        let (_, month, day) = random.among(DAYS);
        let any = (year, random.between(1, 12) as i8, random.between(1, 31) as i8);
        let (year, month, day) =
            DAYS.get(turn).copied().unwrap_or(random.among([any, any, (year, month, day)]));
        let day = date(year, month, day.min(date(year, month, 1).days_in_month()));
        let midnight = day.to_zoned(TimeZone::UTC).map_or(0, |it| it.timestamp().as_second());
        midnight as u64 + random.bits() % (24 * HOUR)
    }

    /// All that is neither allowed nor reported differs at once.
    fn a_world(&mut self) -> Vec<Difference> {
        let turn = self.worlds_seen;
        let all = [
            Difference::Platform(["linux", "win32", "darwin"][turn % 3]),
            Difference::Variables(["1", "true", "0", "production"][turn % 4].into()),
            Difference::Date(self.a_date(turn)),
            Difference::Seed(self.random.bits() as u32),
        ];
        self.worlds_seen += 1;
        all.into_iter().filter(|it| !self.settled.contains(&it.cause())).collect()
    }

    /// The texts in the files that read variables. Those that are compared come first, and those near a read before others.
    fn values_of_variables(&self) -> Vec<&String> {
        let mut near = self.atlas.constants_near(&["environ", "getenv"]);
        near.sort_by_key(|it| !it.reads_variables);
        let texts = near.iter().flat_map(|it| &it.compared).chain(near.iter().flat_map(|it| &it.texts));
        let mut known = HashSet::new();
        texts.filter(|it| !it.contains('\0') && known.insert(*it)).take(MAX_VALUES).collect()
    }

    pub(super) fn has_values_to_set(&self) -> bool {
        self.worlds_seen > 0
            && self.lab.sightings.has(Attempt::Environment)
            && !self.settled.contains(&Circumstance::Environment)
            && self.values_set < self.values_of_variables().len()
    }

    /// Tries the next of those values, with nothing else changed.
    pub(super) fn set_variables(&mut self, host: &mut Host) -> io::Result<()> {
        let world = [Difference::Variables(self.values_of_variables()[self.values_set].clone())];
        self.values_set += 1;
        self.tour(host, &world, 8).map(drop)
    }

    /// Gives whether it imported.
    pub(super) fn enter(
        &mut self,
        host: &mut Host,
        stage: usize,
        world: &[Difference],
        slot: Slot,
        is_traced: bool,
    ) -> io::Result<bool> {
        Ok(self.import_in(host, stage, world, slot, is_traced)?.status == ProbeStatus::Pass)
    }

    fn import_in(
        &mut self,
        host: &mut Host,
        stage: usize,
        world: &[Difference],
        slot: Slot,
        is_traced: bool,
    ) -> io::Result<Verdict> {
        let (mut run, mut before) =
            (Run { confirms: !is_traced, ..self.stages[stage].run_into(slot, is_traced) }, Vec::new());
        for difference in world {
            match difference {
                Difference::Date(seconds) => run.clock = Some(*seconds),
                Difference::Platform(name) => {
                    before.push(driver_call("worlds", "pretend_platform", vec![Value::Str((*name).into())]))
                }
                Difference::Variables(value) => {
                    before.push(driver_call("worlds", "pretend_environment", vec![Value::Str(value.clone())]))
                }
                Difference::Seed(seed) => {
                    run.entropy = Some((*seed).into());
                    before.push(driver_call("worlds", "pretend_seed", vec![input::integer((*seed).into())]));
                }
            }
        }
        self.stages[stage].import(host, &mut self.lab, run, before, false)
    }

    /// Imports the traced module in as much of the world as it will bear, and gives that part.
    fn settle_in(
        &mut self,
        host: &mut Host,
        stage: usize,
        world: &[Difference],
        slot: Slot,
    ) -> io::Result<Vec<Difference>> {
        if world.is_empty() || self.enter(host, stage, world, slot, true)? {
            return Ok(world.to_vec());
        }
        let mut borne = Vec::new();
        for difference in world {
            let verdict = self.import_in(host, stage, std::slice::from_ref(difference), slot, false)?;
            match verdict.status {
                ProbeStatus::Pass => borne.push(difference.clone()),
                ProbeStatus::Failed => self.report_import(stage, difference, &verdict),
                _ => {}
            }
        }
        while !borne.is_empty() && !self.enter(host, stage, &borne, slot, true)? {
            borne.pop();
        }
        Ok(borne)
    }

    /// A module may well raise on a platform that is only pretended, or on a variable's value. Nothing else is excused.
    fn report_import(&mut self, stage: usize, difference: &Difference, verdict: &Verdict) {
        let cause = difference.cause();
        let is_a_fault = verdict.witness.as_ref().is_some_and(|it| match it.ending {
            _ if it.refused_writes > 0 => true,
            Ending::Answered => matches!(cause, Circumstance::Date | Circumstance::Seed),
            ending => ending == Ending::Exited,
        });
        let index = self.targets.iter().position(|it| it.own.stage == stage && !it.corpus.notable.is_empty());
        let Some(index) = index.filter(|_| is_a_fault && self.settled.insert(cause)) else { return };
        let (target, reason) = (&self.targets[index], verdict.reason.as_deref().unwrap_or_default());
        let message = format!("cannot be called {}: {reason}", difference.said());
        let finding = Finding::new(
            Kind::Environment,
            target.probe,
            &target.own.plain.shape,
            &target.corpus.notable[0],
            message,
        );
        self.report(index, Finding { depends_on: Some(cause), ..finding });
    }

    pub(super) fn travel(&mut self, host: &mut Host) -> io::Result<()> {
        let (world, reached) = (self.a_world(), self.atlas.reached.count());
        let visited = self.tour(host, &world, 64)?;
        let day = world.iter().find_map(|it| if let Difference::Date(now) = it { Some(*now) } else { None });
        let odd_day = day.filter(|_| self.atlas.reached.count() > reached);
        visited.into_iter().try_for_each(|index| self.pass_the_days(host, index, odd_day))
    }

    /// Visits each target there with about this many inputs, and gives those that it visited.
    fn tour(&mut self, host: &mut Host, world: &[Difference], count: usize) -> io::Result<Vec<usize>> {
        let (slot, mut visited) = (host.new_slot(), Vec::new());
        for stage in 0..self.stages.len() {
            let world = self.settle_in(host, stage, world, slot)?;
            for index in 0..self.targets.len() {
                let target = &self.targets[index];
                if target.own.stage == stage
                    && !target.has_only_properties
                    && !target.corpus.notable.is_empty()
                    && !world.is_empty()
                {
                    let there = target.own.traced.whole().at(Begin::Kept(slot));
                    self.visit(host, index, &there, &world, count)?;
                    visited.push(index);
                }
            }
        }
        host.forget(slot)?;
        Ok(visited)
    }

    /// The clock can be set without an import, so a bundle that reads it is tried on many more dates. A day on which it
    /// takes a new branch, as `odd_day` is, is tried at every hour.
    fn pass_the_days(&mut self, host: &mut Host, index: usize, odd_day: Option<u64>) -> io::Result<()> {
        if !self.lab.sightings.has(Attempt::Clock) {
            return Ok(());
        }
        let mut days = Vec::from_iter(odd_day);
        for _ in 0..16 {
            let (now, reached) = (self.a_date(usize::MAX), self.atlas.reached.count());
            self.visit_at(host, index, now)?;
            days.extend((self.atlas.reached.count() > reached).then_some(now));
        }
        let hours = |now: u64| (0..24).map(move |hour| now - now % (24 * HOUR) + hour * HOUR + now % HOUR);
        days.into_iter().flat_map(hours).try_for_each(|now| self.visit_at(host, index, now))
    }

    fn visit_at(&mut self, host: &mut Host, index: usize, now: u64) -> io::Result<()> {
        if self.settled.contains(&Circumstance::Date) {
            return Ok(());
        }
        let own = &self.targets[index].own;
        let there = Side { clock: Some(now), ..own.traced.whole().at(own.cold(&self.stages)) };
        self.visit(host, index, &there, &[Difference::Date(now)], 8)
    }

    /// Where an input takes another path there and still gets the same answer, its comparisons there are turned.
    fn visit(
        &mut self,
        host: &mut Host,
        index: usize,
        there: &Side,
        world: &[Difference],
        count: usize,
    ) -> io::Result<()> {
        let target = &self.targets[index];
        let (here, limit) = (there.at(target.own.cold(&self.stages)), target.cold_limit());
        let here = Side { clock: None, ..here };
        let count =
            count.min(2 + (2_000_000 / (target.mean_cost + 1)) as usize).min(target.corpus.most_copies());
        let mut inputs = target.corpus.notable.clone();
        self.random.thin(&mut inputs, count);
        inputs.extend((0..count).filter(|_| target.can_vary()).filter_map(|_| target.draw(&mut self.random)));
        let mut known = HashSet::new();
        for _ in 0..5 {
            inputs.truncate(self.room());
            self.calls += inputs.len() as u64;
            let ran = self.lab.try_all(
                host,
                [&here, there]
                    .map(|side| Lot { goes_on: false, ..Lot::new(side, inputs.clone(), limit) })
                    .into(),
            )?;
            let rows = || inputs.iter().zip(ran[0].1.iter().zip(&ran[1].1));
            ran[1].1.iter().flat_map(|it| it.path.iter()).for_each(|way| _ = self.atlas.reached.add(*way));
            let differing =
                rows().filter(|(_, (here, there))| differ(&here.answer, &there.answer, &target.manner));
            if let Some((input, _)) = differing.min_by_key(|(input, _)| input::size(input)) {
                return self.blame(host, index, world, input);
            }
            let strays = rows().filter(|(_, (here, there))| {
                here.path != there.path && there.answer.is_ordinary() && known.insert(there.path.clone())
            });
            let strays: Vec<Input> = strays.map(|(input, _)| input.clone()).take(4).collect();
            if strays.is_empty() {
                break;
            }
            let tried = self
                .lab
                .try_one(host, Lot { reports_operands: true, ..Lot::new(there, strays.clone(), limit) })?;
            let turned =
                strays.iter().zip(&tried).map(|(input, it)| solve::turn_all(input, it.operands.iter().rev()));
            inputs = turned
                .flat_map(|(likely, guesses)| {
                    likely.into_iter().take(count).chain(guesses.into_iter().take(count / 2))
                })
                .collect();
        }
        Ok(())
    }

    /// Finds which of the world's differences it is, with the plain bundle. It may take all of them.
    fn blame(
        &mut self,
        host: &mut Host,
        index: usize,
        world: &[Difference],
        input: &Input,
    ) -> io::Result<()> {
        let (slot, own) = (host.new_slot(), self.targets[index].own.clone());
        let mut is_explained = world.iter().any(|it| self.settled.contains(&it.cause()));
        for part in world.chunks(1).chain((world.len() > 1).then_some(world)) {
            let is_open =
                if part.len() > 1 { !is_explained } else { !self.settled.contains(&part[0].cause()) };
            if is_open && self.enter(host, own.stage, part, slot, false)? {
                let when = part.iter().map(Difference::said).collect::<Vec<_>>().join(" and ");
                is_explained |= self.contrast(
                    host,
                    index,
                    &own.plain.whole().at(Begin::Kept(slot)),
                    input,
                    (part[0].cause(), &when),
                )?;
            }
        }
        host.forget(slot)
    }
}
