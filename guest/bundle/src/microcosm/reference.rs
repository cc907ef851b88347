//! `target_ref` and `source_bundle_ref`, which name a place beneath `--root`.

use probate_protocol::bundle::RelativePath;

use crate::folder::MAX_PATH_BYTES;

/// Microcosm writes its references from the folder above its checkout.
pub fn beneath_root(reference: &str) -> Option<RelativePath> {
    let path = RelativePath::tidy(reference).filter(|_| reference.len() <= MAX_PATH_BYTES)?;
    RelativePath::tidy(path.as_str().strip_prefix("microcosm-substrate/").unwrap_or(path.as_str()))
}
