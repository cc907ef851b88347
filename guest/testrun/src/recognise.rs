//! Tells from a project's files which runner it uses. This only helps a draft: no verdict rests on it.

use std::collections::{BTreeMap, BTreeSet};

use probate_protocol::testrun::{Answer, Recognised, plan::fits};

use super::runners::PROFILES;

/// For each sign, how many of the files that fit its name are read.
const LOOKS: usize = 40;

/// The files whose text [`runner`] needs.
pub fn clues(names: &[String]) -> BTreeSet<&String> {
    let signs = PROFILES.iter().flat_map(|it| it.drafting.signs.iter().chain(it.drafting.weak_signs));
    signs.filter(|(_, text)| !text.is_empty()).flat_map(|(pattern, _)| fitting(pattern, names)).collect()
}

/// `contents` holds the start of each of the [`clues`], in their order.
pub fn runner(names: &[String], contents: &[Vec<u8>]) -> Answer<Recognised> {
    let text = |bytes| format!("\n{}", encoding_rs::UTF_8.decode(bytes).0);
    let texts: BTreeMap<_, _> = clues(names).into_iter().zip(contents.iter().map(|it| text(it))).collect();
    let sign_among = |signs: &[(&str, &str)]| {
        signs.iter().find_map(|(pattern, wanted)| {
            let holds = |name: &&String| texts.get(name).map_or("", String::as_str).contains(wanted);
            fitting(pattern, names).find(holds)
        })
    };
    let mut seen: Vec<_> =
        PROFILES.iter().filter_map(|it| Some((it, sign_among(it.drafting.signs)?))).collect();
    if seen.is_empty() {
        seen.extend(PROFILES.iter().filter_map(|it| Some((it, sign_among(it.drafting.weak_signs)?))));
    }
    let is_displaced = |id| seen.iter().any(|(other, _)| other.drafting.instead_of.contains(&id));
    let mut candidates: Vec<_> = seen.iter().filter(|(profile, _)| !is_displaced(profile.id)).collect();
    // A profile that came in a later release must not put in doubt what an earlier one recognised.
    let oldest = candidates.iter().map(|(profile, _)| profile.revisions.first()).min();
    candidates.retain(|(profile, _)| Some(profile.revisions.first()) == oldest);
    match candidates[..] {
        [(profile, sign)] => Ok(Recognised { runner: profile.id.into(), sign: (*sign).clone() }),
        [] => {
            Err("no runner was recognised in --root; name one with --runner (`probate test runners` lists \
                   them; junit-xml and tap serve any other)"
                .into())
        }
        _ => {
            let each: Vec<_> =
                candidates.iter().map(|(it, sign)| format!("{} (from {sign})", it.id)).collect();
            Err(format!("several runners could be meant; choose one with --runner: {}", each.join(", ")))
        }
    }
}

fn fitting<'a>(pattern: &str, names: &'a [String]) -> impl Iterator<Item = &'a String> {
    names.iter().filter(move |name| fits(pattern, name)).take(LOOKS)
}
