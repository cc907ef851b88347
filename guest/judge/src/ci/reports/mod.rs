//! Reports for CI. A record becomes a [`Page`] of cases, and each format shows that page.
//!
//! Only a pass is green. What did not run is an error and not a skip, and a page that is not a pass
//! always has a case that is red, whatever its tests did.

pub mod comparison;
mod junit;
mod locate;
mod markdown;
mod page;
mod pages;
mod sarif;
mod test_run;

pub use locate::anchor;
pub use page::{Case, Outcome, Page};
use probate_protocol::ci::Format;
pub use test_run::{Texts, tally};

impl Page {
    pub fn render(&self, format: Format) -> String {
        let message = format!("{}: {}", self.verdict, self.tally);
        let verdict = Case::new(&self.title, "verdict", self.outcome, "PROBATE_NOT_PASSED", message);
        let is_shown = self.cases.iter().any(|case| case.outcome == self.outcome);
        let cases: Vec<&Case> = self.cases.iter().chain((!is_shown).then_some(&verdict)).collect();
        match format {
            Format::Junit => junit::render(self, &cases),
            Format::Sarif => sarif::render(self, &cases),
            Format::Markdown => markdown::render(self),
        }
    }
}
