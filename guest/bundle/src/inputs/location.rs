//! Where a module's file is: in the bundle, and as the subject sees it.

use probate_protocol::bundle::{Content, Mount, RelativePath, SealedFile};

use crate::{
    finding::{self, Finding},
    folder::SOURCE_FOLDER,
    manifest::Bundle,
    stdlib,
};

pub struct Location {
    /// Empty, or ending in a slash.
    pub root: String,
    pub file: RelativePath,
}

impl Location {
    /// The shallowest import root wins, and at one root a package beats a module.
    pub fn find(bundle: &Bundle, module: &str) -> Result<Self, Finding> {
        let stem = module.replace('.', "/");
        let mut found = Vec::new();
        for (rank, ending) in [format!("{stem}/__init__.py"), format!("{stem}.py")].iter().enumerate() {
            for file in bundle.listed.keys() {
                let root =
                    file.as_str().strip_suffix(ending).filter(|root| root.is_empty() || root.ends_with('/'));
                found.extend(root.map(|root| (root.matches('/').count(), root, rank, file)));
            }
        }
        found.sort();
        let Some(&(depth, root, _, file)) = found.first() else {
            return Err(finding::MODULE_NOT_LISTED
                .about(module, format!("no listed file ends in {stem}.py or {stem}/__init__.py")));
        };
        if bundle.wheel_files.contains(file.as_str()) {
            let top = module.split('.').next().unwrap_or_default();
            let refuse = |why: String| {
                Err(finding::MODULE_NOT_LISTED.about(module, format!("once the wheel is installed, {why}")))
            };
            if stdlib::has_top_level(top) {
                return refuse(format!("`{top}` is the standard module, and not {file}"));
            }
            if root != format!("{SOURCE_FOLDER}/") && !bundle.can_add_roots() {
                return refuse(format!("{file} cannot be imported by this name"));
            }
        }
        match found.iter().find(|other| other.0 == depth && other.1 != root) {
            Some((.., other)) => {
                Err(finding::IMPORT_ROOT_AMBIGUOUS.about(module, format!("could be {file} or {other}")))
            }
            None => Ok(Self { root: root.into(), file: file.clone() }),
        }
    }

    pub fn mount(&self, bundle: &Bundle) -> Mount {
        mount(self.file.as_str(), bundle.listed[&self.file])
    }
}

/// Where the subject finds a file of the bundle.
pub fn seen_at(path: &str) -> String {
    format!("/bundle/{path}")
}

pub fn mount(path: &str, file: SealedFile) -> Mount {
    let path = seen_at(path)[1..].to_owned().try_into().expect("relative paths join to one");
    Mount { path, content: Content::Sealed(file.id), watched: Vec::new() }
}
