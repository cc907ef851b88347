//! Prints each answer, sorts its record, and decides the exit code.

use probate_common::{
    json::quoted,
    wording::{count, labelled},
};
use probate_protocol::{
    bundle::{
        Files, Output, Report, Tone,
        apply::{Accept, Answer, OUTPUTS, Records},
    },
    exit::Exit,
    subject::Value,
};

use super::admit::nothing_run;
use crate::data::{
    shown,
    sorted::{Copy, Head, Sorted},
};

type Outputs = [Vec<u8>; OUTPUTS];

pub struct Tally {
    accept: Accept,
    explain: bool,
    /// For the accepted records, and for the others.
    sorted: [Option<Sorted>; 2],
    accepted: u64,
    rejected: u64,
    not_run: u64,
    returned_none: u64,
    first_not_run: Option<String>,
}

impl Tally {
    pub fn new(options: &Records) -> Self {
        Self {
            accept: options.accept,
            explain: options.explain,
            sorted: options.sorted.each_ref().map(|name| name.as_deref().map(Sorted::named)),
            accepted: 0,
            rejected: 0,
            not_run: 0,
            returned_none: 0,
            first_not_run: None,
        }
    }

    pub fn begin(&mut self, head: &Head, has_bom: bool, outputs: &mut Outputs) {
        for (sorted, out) in self.sorted.iter_mut().zip(&mut outputs[1..]) {
            sorted.iter_mut().for_each(|sorted| sorted.begin(head, has_bom, out));
        }
    }

    pub fn record(
        &mut self,
        answer: &Answer,
        value: Option<&Value>,
        file: Option<&str>,
        copy: &Copy,
        outputs: &mut Outputs,
    ) {
        let (row, is_accepted) = (self.total() + 1, self.accepts(answer));
        let mut line = format!(r#"{{"row":{row}"#);
        let mut add = |key: &str, json: &str| line.extend([",\"", key, "\":", json]);
        file.inspect(|name| add("file", &quoted(name)));
        let (counter, message) = match answer {
            Answer::Returned { truthy, json } => {
                // As text or as a table it would pass for true, where its truth is the verdict.
                let is_false_object =
                    !truthy && matches!(value, Some(Value::Object(it)) if it.plain.is_none());
                add("value", if is_false_object && self.accept != Accept::Any { "false" } else { json });
                self.returned_none += u64::from(value == Some(&Value::None));
                let text =
                    if let Some(Value::Object(object)) = value { shown::text_of(object) } else { None };
                (if is_accepted { &mut self.accepted } else { &mut self.rejected }, text.filter(|_| !truthy))
            }
            Answer::Raised { class, message, .. } => {
                add("error", &quoted(class));
                (&mut self.rejected, Some(message.as_str()))
            }
            Answer::NotRun { cause, reason } => {
                add("error", &format!(r#""probate.{cause:?}""#));
                add("not_run", &quoted(reason));
                self.first_not_run.get_or_insert_with(|| format!("row {row}: {reason}"));
                (&mut self.not_run, None)
            }
        };
        *counter += 1;
        message.filter(|_| self.explain).inspect(|message| add("message", &quoted(message)));
        outputs[0].extend(line.bytes().chain(*b"}\n"));
        self.sort(is_accepted, copy, outputs);
    }

    fn accepts(&self, answer: &Answer) -> bool {
        matches!(answer, Answer::Returned { truthy, .. } if self.accept == Accept::Any || *truthy == (self.accept == Accept::Truthy))
    }

    /// What could not be run goes with the rejected, so the two files hold every record between them.
    pub fn sort(&self, is_accepted: bool, copy: &Copy, outputs: &mut Outputs) {
        let index = usize::from(!is_accepted);
        self.sorted[index].iter().for_each(|sorted| sorted.write(copy, &mut outputs[1 + index]));
    }

    fn total(&self) -> u64 {
        self.accepted + self.rejected + self.not_run
    }

    /// Rejections are the everyday result, and scripts put up with exit 1. So here 3 outranks it.
    pub fn report(&self, mut notes: Vec<String>, is_whole: bool) -> Report {
        let Self { accepted, rejected, not_run, .. } = self;
        if self.accept == Accept::Truthy && *accepted == 0 && self.returned_none > 0 {
            notes.push(
                "None is a rejection; if this function rejects only by raising, pass --accept any".into(),
            );
        }
        let mut stderr: Vec<_> = notes.into_iter().map(|note| labelled(Tone::Faint, "note", note)).collect();
        // Whatever should have written the input may have failed.
        if self.total() == 0 && is_whole {
            stderr.push(labelled(Tone::Unsure, "not run", "the input holds no record"));
            return nothing_run(stderr, false);
        }
        stderr.extend(self.first_not_run.iter().map(|first| labelled(Tone::Unsure, "not run", first)));
        let (exit, tone, label) = match () {
            _ if *not_run > 0 || !is_whole => (Exit::Incomplete, Tone::Unsure, "incomplete"),
            _ if *rejected > 0 => (Exit::Blocked, Tone::Bad, "rejected"),
            _ => (Exit::Pass, Tone::Good, "accepted"),
        };
        let mut counts =
            format!("{}: {accepted} accepted, {rejected} rejected", count(self.total() as usize, "record"));
        counts.extend((*not_run > 0).then(|| format!(", {not_run} not run")));
        counts += if is_whole { "" } else { "; then the output was closed" };
        stderr.push(labelled(tone, label, counts));
        Report { exit, stdout: Output::Lines(Vec::new()), stderr, files: Files::None }
    }
}
