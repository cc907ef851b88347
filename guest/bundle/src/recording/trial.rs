//! The calls that are made for one probe of a draft, and what that probe then becomes.
//!
//! A call whose answer would be kept is made again, on another day and with another seed. An answer that differs would
//! fail a later check, so it is not recorded. Each call starts from the import, which can make it slow, so none is
//! made that could not change the outcome.

use std::ops::Range;

use super::{answer, draft::Written, samples};
use crate::{
    init,
    live::{self, verdict::Verdict},
    suite::literal::{Literal, Table},
};

/// A year, a month, a day and some hours. In the subject a sleep costs nothing.
const LATER_SECONDS: i128 = 34_345_678;

pub struct Trial<'a> {
    /// The probe's place in the draft.
    pub index: usize,
    written: &'a Table,
    /// The probe, once for each set of stock arguments. None if it cannot be recorded.
    variants: Vec<Table>,
    /// Whether `init` wrote all of it, so that nothing of the operator's is lost if it is left out.
    pub is_stock: bool,
    /// Whether its arguments are made up, or are none.
    is_a_guess: bool,
}

pub enum Progress {
    /// These of its calls come next.
    Needs(Range<usize>),
    /// The error says why nothing is recorded.
    Done(Result<Table, String>),
}

fn is_todo(expectation: &Table) -> bool {
    expectation.get("todo").is_some()
}

fn holds_todo(expectation: &Table) -> bool {
    is_todo(expectation) || holds_nested_todo(expectation)
}

fn holds_nested_todo(expectation: &Table) -> bool {
    expectation.tables("any_of").chain(expectation.get("not").and_then(Literal::as_table)).any(holds_todo)
}

/// A probe with no rows has one that adds nothing.
fn rows(probe: &Table) -> Vec<Table> {
    let rows: Vec<_> = probe.tables("rows").cloned().collect();
    if rows.is_empty() { vec![Table::default()] } else { rows }
}

/// The expectations that are to be filled for one row.
fn todos<'a>(probe: &'a Table, row: &'a Table) -> impl Iterator<Item = &'a Table> {
    probe.tables("expect").chain(row.tables("expect")).filter(|it| is_todo(it))
}

fn array(tables: impl IntoIterator<Item = Table>) -> Literal {
    Literal::Array(tables.into_iter().map(Literal::Table).collect())
}

impl<'a> Trial<'a> {
    /// Nothing for a probe that is complete. `is_drafted` says that the whole draft is Probate's own.
    pub fn of(index: usize, written: &'a Written, is_drafted: bool) -> Option<Self> {
        let probe = &written.table;
        let holders = || [probe].into_iter().chain(probe.tables("rows"));
        let expectations = || holders().flat_map(|it| it.tables("expect"));
        let needs_samples = probe.0.iter().any(|(_, value)| samples::are_needed(value));
        (needs_samples || expectations().any(holds_todo)).then_some(())?;

        let is_fillable = expectations().any(is_todo)
            && !expectations().any(holds_nested_todo)
            && ["rows_file", "corpus"].iter().all(|key| probe.get(key).is_none());
        let count = if needs_samples { samples::COUNT } else { 1 };
        let mut variants: Vec<_> = (0..count).map(|index| samples::filled_table(probe, index)).collect();
        variants.dedup();
        variants.retain(|_| is_fillable);

        let steps = holders().chain(probe.tables("given"));
        let mut arguments = steps.flat_map(|step| {
            let named = step.get("kwargs").and_then(Literal::as_table).into_iter().flat_map(|it| &it.0);
            step.items("args").iter().chain(named.map(|(_, value)| value))
        });
        let is_blank =
            written.engine == init::UNFILLED_ENGINE && arguments.all(|it| samples::todo(it).is_some());
        let is_stock = written.has_header && (is_drafted || is_blank);
        Some(Self { index, written: probe, variants, is_stock, is_a_guess: needs_samples || is_blank })
    }

    pub fn id(&self) -> &'a str {
        self.written.get("id").and_then(Literal::as_str).unwrap_or_default()
    }

    fn is_script(&self) -> bool {
        self.written.get("run").is_some()
    }

    /// For each variant, one that asks now and one that asks later. Their expectations only say where to look.
    pub fn probes(&self) -> Vec<Table> {
        let step = |module: &str, call: &str, argument| {
            let step = Table::default().with("module", module.into()).with("call", call.into());
            step.with("args", Literal::Array(vec![Literal::Int(argument)]))
        };
        let mut probes = Vec::new();
        for (number, variant) in self.variants.iter().enumerate() {
            let asking = |row: Table| {
                let looks: Vec<_> =
                    todos(variant, &row).flat_map(|it| answer::looks(it, self.is_script())).collect();
                (!looks.is_empty()).then(|| row.with("expect", array(looks)))
            };
            let probe = variant
                .clone()
                .without("expect")
                .with("rows", array(rows(variant).into_iter().filter_map(asking)));
            let later = [step("time", "sleep", LATER_SECONDS), step("random", "seed", 1)];
            let later =
                probe.clone().with("given", array(later.into_iter().chain(variant.tables("given").cloned())));
            let id = |when: &str| format!("_{when}.{}.{number}", self.index).as_str().into();
            probes.extend([
                if number == 0 { probe } else { probe.with("id", id("now")) },
                later.with("id", id("later")),
            ]);
        }
        probes
    }

    /// The number of calls in each of its [`Self::probes`].
    fn rows_asked(&self) -> usize {
        rows(self.written).iter().filter(|row| todos(self.written, row).next().is_some()).count()
    }

    /// The number of calls in all of them.
    pub fn calls(&self) -> usize {
        2 * self.variants.len() * self.rows_asked()
    }

    /// From the verdicts of those calls. An answer says more than a refusal does, and an earlier variant goes first.
    pub fn progress(&self, verdicts: &[Verdict]) -> Progress {
        let (count, mut best) = (self.rows_asked().max(1), None::<Result<Table, String>>);
        for (number, (variant, both)) in
            self.variants.iter().zip(verdicts.chunks_exact(2 * count)).enumerate()
        {
            let (start, (now, later)) = (2 * number * count, both.split_at(count));
            if now.iter().any(live::is_waiting) {
                return Progress::Needs(start..start + count);
            }
            let outcome = match self.filled(variant, now, now) {
                Ok((_, true)) if matches!(best, Some(Ok(_))) => continue,
                Ok(_) if later.iter().any(live::is_waiting) => {
                    return Progress::Needs(start + count..start + 2 * count);
                }
                outcome => outcome.and_then(|_| self.filled(variant, now, later)),
            };
            match outcome {
                Ok((probe, false)) => return Progress::Done(Ok(probe)),
                Ok((probe, true)) => best = Some(Ok(probe)),
                Err(why) => best = best.or(Some(Err(why))),
            }
        }
        let unfillable = "only a `todo` of the probe's own, or of a row in `rows`, can be filled";
        Progress::Done(best.unwrap_or_else(|| Err(unfillable.into())))
    }

    /// The probe with its answers, and whether any of those is an exception.
    fn filled(&self, variant: &Table, now: &[Verdict], later: &[Verdict]) -> Result<(Table, bool), String> {
        let (mut rows, mut pairs, mut has_raised) = (rows(variant), now.iter().zip(later), false);
        let written =
            |holder: &Table| holder.tables("expect").filter(|it| !is_todo(it)).cloned().collect::<Vec<_>>();
        for row in rows.iter_mut().filter(|row| todos(variant, row).next().is_some()) {
            let (now, later) = pairs.next().ok_or("it was not run")?;
            let recorded = |verdict: &Verdict| {
                let seen = verdict.seen.as_ref().ok_or_else(|| verdict.reason.clone().unwrap_or_default())?;
                if self.is_a_guess && answer::is_misuse(seen) {
                    return Err("it takes other arguments than the stock ones".to_owned());
                }
                let mut expectations = todos(variant, row)
                    .map(|it| answer::expectation(it, seen))
                    .collect::<Result<Vec<_>, _>>()?;
                expectations.dedup();
                expectations.extend(answer::failing_code(&expectations, seen).filter(|_| self.is_script()));
                Ok(expectations)
            };
            let expectations = recorded(now)?;
            if !recorded(later)
                .is_ok_and(|later| array(later).to_string() == array(expectations.clone()).to_string())
            {
                return Err("its answer changes with the date, by chance, or from run to run".into());
            }
            has_raised |= now.seen.as_ref().is_some_and(|seen| seen.was_raised);
            *row = row.clone().with("expect", array([written(row), expectations].concat()));
        }
        let (own, probe) = (written(variant), variant.clone());
        let probe = match variant.items("rows") {
            [] => probe.with("expect", array(own.into_iter().chain(rows[0].tables("expect").cloned()))),
            _ if own.is_empty() => probe.without("expect").with("rows", array(rows)),
            _ => probe.with("expect", array(own)).with("rows", array(rows)),
        };
        Ok((probe, has_raised))
    }
}
