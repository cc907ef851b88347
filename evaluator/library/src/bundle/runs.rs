//! Does the runs of a search, keeps the states that the judge names, and halts when time is up or a signal comes.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use probate_protocol::{
    bundle::{Begin, Budget, Ending, Halt, Metered, Run, Runs, STATE_FOLDER, Slot},
    wire::Blobs,
};
use probate_sandbox::{
    error::Error,
    meter::{Allowance, Reading},
    sealed::{FileStore, State, Tree},
    subject::{Checkpoint, Subject, Task},
};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::{
    jobs::share_out,
    probes::{Probes, too_few_requests, unknown_file},
};

/// How long after a halt what was found may still be confirmed.
const GRACE: Duration = Duration::from_secs(1);

pub struct Searcher {
    kept: HashMap<Slot, Arc<Checkpoint>>,
    /// In seconds since 1970.
    now: u64,
    /// When the search is halted. Absent for any other command.
    ends: Option<Instant>,
    not_after: Instant,
    interrupted: Arc<AtomicBool>,
}

impl Searcher {
    pub fn new(budget: Option<Budget>, now: u64, not_after: Instant) -> Result<Self, Error> {
        let (interrupted, mut ends) = (Arc::<AtomicBool>::default(), None);
        if let Some(budget) = budget {
            let last = not_after.checked_sub(2 * GRACE).unwrap_or(not_after);
            ends = Some(match budget {
                Budget::Seconds(seconds) => last.min(Instant::now() + Duration::from_secs_f64(seconds)),
                Budget::Calls(_) => last,
            });
            for signal in [SIGINT, SIGTERM] {
                signal_hook::flag::register(signal, interrupted.clone())
                    .map_err(|error| Error::Internal(format!("cannot catch signals: {error}")))?;
            }
        }
        Ok(Self { kept: HashMap::new(), now, ends, not_after, interrupted })
    }

    pub fn forget(&mut self, slot: Slot) {
        self.kept.remove(&slot);
    }

    fn halt(&mut self) -> Option<Halt> {
        let ends = self.ends.as_mut()?;
        if self.interrupted.load(Ordering::Relaxed) {
            *ends = Instant::now().min(*ends);
            return Some(Halt::Interrupted);
        }
        (Instant::now() >= *ends).then_some(Halt::OutOfTime)
    }

    pub fn run(
        &mut self,
        probes: &mut Probes,
        runs: &[Run],
        requests: &Blobs,
        store: &FileStore,
        state: Option<&State>,
    ) -> Result<(Runs, Blobs), Error> {
        let was_halted = self.halt().is_some();
        let mut requests = requests.iter().map(Vec::as_slice);
        let mut tasks = Vec::new();
        for run in runs {
            let from = match run.from {
                Begin::Afresh => Some(Checkpoint::new(Tree::default(), self.now)?),
                Begin::Imported => probes.imported(),
                Begin::Kept(slot) => self.kept.get(&slot).cloned(),
            };
            let from =
                from.ok_or_else(|| Error::Internal("the judge named a state that is not kept".into()))?;
            let mut tree = from.tree().mount(&run.mounts, store).ok_or_else(unknown_file)?;
            if let Some(state) = state.filter(|_| run.state) {
                tree = tree.with(STATE_FOLDER, state.root());
            }
            let patch = if run.patched { requests.next() } else { None };
            let request = requests.next().ok_or_else(too_few_requests)?;
            tasks.push((run, from.elsewhere(run.clock, run.entropy), tree, patch, request));
        }
        let spared = runs.iter().find_map(|it| it.spares_micros).map(Duration::from_micros);
        let asked = spared.map(|it| self.not_after.checked_sub(it).unwrap_or_else(Instant::now));
        let (ends, interrupted) = (self.ends.or(asked), &self.interrupted);
        let work = |subject: &mut Subject, (run, from, tree, patch, request): (&Run, _, _, _, _)| {
            let grace = if run.confirms { GRACE } else { Duration::ZERO };
            let not_after = ends.map_or(self.not_after, |ends| self.not_after.min(ends + grace));
            // A signal cuts short what is under way, and the grace is for what is asked after it.
            let interrupted = Some(interrupted.clone()).filter(|_| !was_halted);
            let is_cut = || interrupted.as_ref().is_some_and(|it| it.load(Ordering::Relaxed));
            if ends.is_some() && Instant::now() >= not_after || is_cut() {
                return Ok(None);
            }
            let task = Task { from: &from, tree, patch, request, budget: None, not_after };
            let allowance =
                Allowance { calls: run.calls, steps: run.step_limit, interrupted: interrupted.clone() };
            let (witness, Reading { costs, is_over_limit, steps }, answer) =
                match subject.run_metered(task, allowance) {
                    Err(Error::OutOfTime) if ends.is_some() => return Ok(None),
                    Ok((witness, ..)) if witness.ending != Ending::Answered && is_cut() => return Ok(None),
                    ran => ran?,
                };
            let keep = run.keep.filter(|_| witness.ending == Ending::Answered);
            let kept = keep.map(|slot| Ok::<_, Error>((slot, subject.checkpoint()?))).transpose()?;
            Ok(Some((Metered { witness, costs, is_over_limit, steps }, answer, kept)))
        };
        let (mut each, mut answers) = (Vec::new(), Vec::new());
        for (ran, run) in share_out(probes.subjects(), tasks, work)?.into_iter().zip(runs) {
            let (mut metered, answer, kept) =
                ran.map_or_else(Default::default, |it| (Some(it.0), it.1, it.2));
            // Only a hunt, which writes no record, may show the bundle's text.
            if let Some(Metered { witness, .. }) = &mut metered {
                if self.ends.is_none() || !run.confirms {
                    witness.output.clear();
                }
                if self.ends.is_none() {
                    witness.outside.first.clear();
                }
            }
            self.kept.extend(kept);
            each.push(metered);
            answers.push(answer);
        }
        let is_late = asked.is_some_and(|it| Instant::now() >= it);
        Ok((Runs { each, halt: self.halt().or(is_late.then_some(Halt::OutOfTime)) }, answers))
    }
}
