//! What `check` prints of mutation.

use probate_common::{
    Status,
    wording::{count, labelled, shorten},
};
use probate_protocol::bundle::{Line, Tone};

use crate::records::result::{MutationRecord, Offer, Offered, Survivor};

pub const LISTED: usize = 40;

pub fn tally(MutationRecord { mutants, killed, survivors, excused, .. }: &MutationRecord) -> String {
    let (mutants, survived, excused) = (count(*mutants, "mutant"), survivors.len(), excused.len());
    format!("{killed} of {mutants} caught, {survived} survived, {excused} excused")
}

/// The score, and whatever keeps it from being of all the mutants. Nothing if the tally says it all.
pub fn standing(mutation: &MutationRecord) -> Option<String> {
    let MutationRecord { mutants, untried, unsampled, survivors, min_score, .. } = mutation;
    let mut parts = vec![format!("a score of {}%", mutation.score?)];
    parts.extend(min_score.map(|least| format!("the minimum is {least}%")));
    let sampled = mutants + untried;
    parts.extend((*unsampled > 0).then(|| format!("a sample of {sampled} from {}", sampled + unsampled)));
    parts.extend(
        (*untried > 0).then(|| format!("time ran out with {untried} untried, which count as not caught")),
    );
    (parts.len() > 1 || !survivors.is_empty()).then(|| parts.join("; "))
}

pub fn lines(mutation: &MutationRecord) -> Vec<Line> {
    let tone = if mutation.status == Status::Pass { Tone::Good } else { Tone::Unsure };
    if let Some(reason) = &mutation.reason {
        return vec![labelled(tone, "mutation", reason)];
    }
    let remark = |text: String| labelled(Tone::Plain, "", text);
    let mut lines = vec![labelled(tone, "mutation", tally(mutation))];
    lines.extend(standing(mutation).map(remark));
    lines.extend(mutation.survivors.iter().take(LISTED).flat_map(survivor));
    lines.extend(offered(mutation));
    if !mutation.survivors.is_empty() {
        let more = if mutation.survivors.len() > LISTED { "--json lists them all. " } else { "" };
        let advice = "Add a probe that notices each, or a [[mutation.excuse]] with its function, line, kind and a reason.";
        lines.push(remark(format!("{more}{advice}")));
    }
    let unused = mutation.unused_excuses;
    lines.extend(
        (unused > 0).then(|| remark(format!("{} in the suite matched no survivor", count(unused, "excuse")))),
    );
    lines
}

fn survivor(it: &Survivor) -> Vec<Line> {
    let place = format!("{}  line {}, column {}  {}", it.function, it.line, it.column, it.kind);
    let mut line = labelled(Tone::Unsure, "  survived", place);
    line.extend(it.change.texts.as_ref().map(|(old, new)| {
        let text = match (shorten(old, 40), shorten(new, 40)) {
            (old, new) if new.is_empty() => format!("  without `{old}`"),
            (old, new) if old.is_empty() => format!("  with `{new}` added"),
            (old, new) => format!("  `{new}` for `{old}`"),
        };
        (Tone::Faint, text)
    }));
    let offer = it.change.offer.as_ref().map(|Offer { call, original, mutant }| {
        labelled(
            Tone::Faint,
            "    try",
            format!("{call} {}, and the mutant {}", shorten(original, 60), shorten(mutant, 60)),
        )
    });
    [line].into_iter().chain(offer).collect()
}

fn offered(MutationRecord { survivors, offered, .. }: &MutationRecord) -> Option<Line> {
    let Offered { searched, probes, is_saved, .. } = offered.as_ref()?;
    let caught = survivors.iter().filter(|it| it.change.offer.is_some()).count();
    let mut text =
        format!("{} would catch {caught} of {}", count(*probes, "probe"), count(*searched, "survivor"));
    text.extend(
        (*searched < survivors.len())
            .then(|| format!("; {} more were not searched", survivors.len() - searched)),
    );
    text.extend((*probes > 0 && !is_saved).then_some("; --save FILE writes them"));
    Some(labelled(Tone::Faint, "offered", text))
}
