//! Makes a probe of each row of a corpus. No row may go unjudged, and no `when` unmet.

use super::{corpus::Corpus, format, mistake::Mistake, probe::Probe};

pub fn expand(suite: &format::Suite, probe: &format::Probe, corpus: &Corpus) -> Result<Vec<Probe>, Mistake> {
    let family = probe.id.get_ref();
    let place = probe.corpus.as_ref().map_or(probe.id.span(), toml::Spanned::span);
    let mistake = |span, why: String| Mistake::at(span, format!("probe `{family}`: {why}"));
    if !probe.rows.is_empty() || probe.rows_file.is_some() {
        return Err(mistake(place, "`corpus` takes the place of `rows` and `rows_file`".into()));
    }
    let conditions: Vec<_> =
        probe.expect.iter().filter_map(|it| Some((it.span(), it.get_ref().when.as_ref()?))).collect();
    let (mut is_met, mut probes) = (vec![false; conditions.len()], Vec::new());
    for (id, row) in corpus.rows().map_err(|why| mistake(place.clone(), why))? {
        let mut meets_one = false;
        for ((span, when), is_met) in conditions.iter().zip(&mut is_met) {
            let meets = row.meets(when).map_err(|why| mistake(span.clone(), why))?;
            (*is_met, meets_one) = (*is_met || meets, meets_one || meets);
        }
        if let Some((span, when)) = conditions.first().filter(|_| !meets_one) {
            let why = format!("the row `{id}` of {} meets no `when`: {}", row.file_name(), row.shown(when));
            return Err(mistake(span.clone(), why));
        }
        let (id, none) = (format!("{family}[{id}]"), &format::Row::default());
        probes.push(Probe::read_with(suite, probe, id, none, Some(&row), &place)?);
    }
    match conditions.into_iter().zip(is_met).find(|(_, is_met)| !is_met) {
        Some(((span, _), _)) => {
            Err(mistake(span, "no row of the corpus meets this `when`, so it cannot fail".into()))
        }
        None => Ok(probes),
    }
}
