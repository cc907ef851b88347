//! The records of one run, as the files that are written.

use probate_common::{False, Status};
use probate_protocol::{
    Sha256,
    bundle::{EntryPoint, RelativePath},
};

use super::{
    result::ResultRecord,
    scan::{self, BodyScan},
    summaries::{Board, Card, NamedRecord, SignOff, Validation},
};
use crate::{
    microcosm::{self, codes},
    suite::Suite,
};

/// The result, the board, the validation receipt and the sign-off, in that order.
pub struct Set {
    pub names: Vec<RelativePath>,
    pub contents: Vec<String>,
    pub superseded: Vec<RelativePath>,
    pub card: String,
}

impl Set {
    /// The scan of the result can still block it, so `result` is final only after this.
    pub fn build(result: &mut ResultRecord, suite: &Suite, entry: EntryPoint) -> Self {
        let forbidden = &suite.forbidden;
        let (mut text, withheld) = scan::render(result, forbidden);
        if withheld > 0 {
            let message =
                "text that matches a forbidden pattern was on its way into the records, and was withheld";
            result.findings.push(codes::RECEIPT_BODY.about("records", message));
            result.error_codes.insert(codes::RECEIPT_BODY.0.into());
            result.receipt_body_scan =
                BodyScan { status: Status::Blocked, strings_withheld: withheld, body_in_receipt: False };
            result.header.status = Status::Blocked;
            text = scan::render(result, forbidden).0;
        }

        let name =
            |name: String| RelativePath::try_from(name + ".json").expect("a suite's id is a plain name");
        let id = &suite.id;
        let mut results = vec![name(format!("{id}_result")), name(microcosm::exported_result_name(id))];
        let own = results.remove(usize::from(entry == EntryPoint::ValidateBundle));
        let mut names = vec![own, name(format!("{id}_board")), name(format!("{id}_validation_receipt"))];
        let mut contents = vec![
            text,
            scan::render(&Board::of(result), forbidden).0,
            scan::render(&Validation::of(result), forbidden).0,
        ];
        let named = names
            .iter()
            .zip(&contents)
            .map(|(name, text)| NamedRecord { name: name.to_string(), sha256: Sha256::of(text.as_bytes()) });
        contents.push(scan::render(&SignOff::of(result, named.collect()), forbidden).0);
        names.push(name(format!("{id}_sign_off")));
        Self { names, contents, superseded: results, card: scan::render(&Card::of(result), forbidden).0 }
    }
}
