//! Makes one call as any probe is made: alone, from the state that the import left, and weighed by the same rules.

use std::io;

use probate_protocol::{
    bundle::{Ending, Run},
    limits::Limit,
    subject::{self, Observation, Reply, Request, Value},
};

use super::{
    answer::{Answer, Outcome},
    lab::Lab,
    shape::Side,
    sightings::Occasion,
    stoppage::{Stoppage, explained},
};
use crate::{
    host::{Evidence, Host},
    live::verdict::{Context, Verdict},
    records::result::ProbeStatus,
    suite::Probe,
};

/// `probe` is any probe of that call. The verdict is absent if the search was halted first.
pub fn call(
    host: &mut Host,
    lab: &mut Lab,
    context: &mut Context,
    probe: &Probe,
    side: &Side,
    input: &[Value],
) -> io::Result<(Answer, Option<Verdict>)> {
    let (run, blobs) = side.run(&Request::Call(side.shape.whole().request_with(input)));
    let Some((metered, answer)) =
        lab.run(host, Run { confirms: true, mounts: side.shape.mounts_with(input), ..run }, &blobs)?
    else {
        return Ok((Reply::Unobserved.into(), None));
    };
    let evidence = Evidence { witness: metered.witness, answer };
    let verdict = context.probe(host, probe, &evidence)?;
    if let Some((target, bundle)) = side.owner {
        lab.sightings.note(bundle, &verdict.tried, Occasion::Calls(target, &[input.to_vec()]));
    }
    let said = serde_json::from_slice::<Observation>(&evidence.answer).map(|it| it.outcome);
    let is_clean = evidence.witness.refused_writes == 0;
    let answer = match (verdict.seen.clone().map(|it| (it.was_raised, it.value)), said) {
        (Some((true, Value::Object(exception))), _) => {
            Reply::Raised { exception: *exception, place: None, given: None }.into()
        }
        (Some((_, value)), _) => Reply::Returned(value).into(),
        _ if verdict.status != ProbeStatus::Failed || evidence.witness.ending == Ending::Unpatched => {
            Reply::Unobserved.into()
        }
        (_, Ok(subject::Outcome::Unprepared { given: given @ Some(_), raised })) if is_clean => {
            Reply::Raised { exception: raised.exception, place: None, given }.into()
        }
        (_, Ok(subject::Outcome::Unprepared { .. } | subject::Outcome::Unobservable(_))) if is_clean => {
            Reply::Unobserved.into()
        }
        _ if is_clean && evidence.witness.ending == Ending::Reached(Limit::Time) => Outcome::Costly.into(),
        _ if is_clean && evidence.witness.ending == Ending::Reached(Limit::Observation) => {
            Reply::Unobserved.into()
        }
        (_, said) => {
            let cause = match said {
                Ok(subject::Outcome::Exited) if is_clean => Stoppage::Exit,
                _ => Stoppage::of(&evidence.witness),
            };
            let reason = explained(verdict.reason.as_deref().unwrap_or_default(), &evidence.witness);
            Outcome::Stopped(cause, reason).into()
        }
    };
    Ok((answer, Some(verdict)))
}
