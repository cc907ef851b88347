//! What an import or a call needed and did not have: a gap of the interpreter's, or a module that the bundle lacks.

use std::{
    collections::{BTreeSet, HashSet},
    io,
};

use probate_common::wording::shorten;
use probate_protocol::{
    subject::{Observation, Raised},
    terminal::escape_controls,
};

use super::{Context, Shortfall};
use crate::{host::Host, live::imported::imported_names, records::result::ProbeStatus, stdlib};

/// More than there are modules to name.
const MAX_GAPS: usize = 256;

/// Among the subject's gaps, this marks a module that got a placeholder.
const PLACEHOLDER: &str = "placeholder:";

/// And this stands for [`Gap::Wording`].
const WORDING: &str = "SyntaxError";

/// Something that CPython has on Linux, and the subject lacks.
#[derive(Clone, PartialEq)]
pub enum Gap {
    Module(&'static str),
    PartOf(&'static str),
    /// A module that is there only as an extension or as bytecode.
    Compiled(String),
    /// A test failed after the compiler had refused some source, perhaps in other words than CPython's.
    Wording,
}

impl Gap {
    pub fn name(&self) -> &str {
        match self {
            Self::Module(name) | Self::PartOf(name) => name,
            Self::Compiled(name) => name,
            Self::Wording => WORDING,
        }
    }

    pub fn shortfall(&self) -> Shortfall {
        let what = match self {
            Self::Module(name) => format!("`{name}`, a standard module that the subject lacks"),
            Self::PartOf(name) => format!("a part of `{name}` that the subject lacks"),
            Self::Compiled(name) => format!("`{name}`, compiled code that the subject cannot load"),
            Self::Wording => "CPython's wording and place of a SyntaxError, or else fails".into(),
        };
        (ProbeStatus::NotRun, format!("needs {what}; this is the interpreter's gap"))
    }
}

impl Context<'_> {
    /// By names from the judge's own list.
    pub(super) fn placeholders_made(&self, observation: &Observation) -> BTreeSet<String> {
        let claimed: HashSet<_> =
            observation.gaps.iter().filter_map(|it| it.strip_prefix(PLACEHOLDER)).collect();
        let possible = self.layout.placeholders.iter().flat_map(|site| &site.modules);
        possible.filter(|it| claimed.contains(it.as_str())).cloned().collect()
    }

    pub(super) fn placeholder(&self, observation: &Observation) -> Option<Shortfall> {
        let used = observation.placeholder.as_ref()?;
        if self.layout.compiled.contains(used) {
            return Some(Gap::Compiled(used.clone()).shortfall());
        }
        let reason = match self.layout.placeholders.iter().any(|site| site.modules.contains(used)) {
            true if stdlib::lacking(used).is_some() => format!(
                "used `{used}`, a standard module that the subject lacks; this is the interpreter's gap"
            ),
            true => {
                format!("used `{used}`, which the bundle lacks; add the folder that holds it with --with DIR")
            }
            false => "used a module that is missing".into(),
        };
        Some((ProbeStatus::NotRun, reason))
    }

    /// What the subject says it lacked, by names from the judge's own lists.
    pub(super) fn gaps(&mut self, host: &mut Host, observation: &Observation) -> io::Result<Vec<Gap>> {
        let mut gaps = Vec::new();
        for claimed in observation.gaps.iter().filter(|it| !it.starts_with(PLACEHOLDER)).take(MAX_GAPS) {
            let mut candidates: Vec<_> = stdlib::failing_on(claimed).collect();
            candidates.sort_by_key(|name| (name.starts_with('_'), name.contains('.'), name != claimed));
            let mut module = candidates.first().copied();
            for name in candidates {
                if self.is_imported(host, name)? {
                    module = Some(name);
                    break;
                }
            }
            let compiled = self.layout.compiled.get(claimed).cloned().map(Gap::Compiled);
            let gap = compiled.or(module.map(Gap::Module)).or(stdlib::holder_of(claimed).map(Gap::PartOf));
            let gap = gap.unwrap_or(if claimed == WORDING { Gap::Wording } else { Gap::PartOf("builtins") });
            gaps.extend((!gaps.contains(&gap)).then_some(gap));
        }
        Ok(gaps)
    }

    pub(super) fn missing_module(&mut self, host: &mut Host, raised: &Raised) -> io::Result<Option<String>> {
        let Some(name) = &raised.missing else { return Ok(None) };
        if stdlib::is_foreign(name) {
            return Ok(Some(format!("needs `{name}`, which Python lacks on Linux too")));
        }
        if stdlib::was_removed(name) {
            return Ok(Some(format!(
                "needs `{name}`, which Python 3.14 has dropped; add a copy with --with DIR"
            )));
        }
        let what = if !self.is_recorded || self.is_imported(host, name)? {
            format!("`{}`, which", escape_controls(&shorten(name, 200)))
        } else {
            "a module (--explain shows it) that".into()
        };
        Ok(Some(format!("needs {what} the bundle lacks; add the folder that holds it with --with DIR")))
    }

    fn is_imported(&mut self, host: &mut Host, name: &str) -> io::Result<bool> {
        // A file of `--with` may overflow the parser, and a stream cannot be begun again as a check can.
        for (index, names) in self.imported.iter_mut().enumerate().take(1 + usize::from(self.is_recorded)) {
            if names.is_none() {
                *names = Some(imported_names(host, self.inputs, self.layout, index == 1)?);
            }
            if names.iter().any(|names| names.contains(name)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
