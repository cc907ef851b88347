use std::fmt;

use serde::{Deserialize, Serialize};

/// A path that stays beneath whatever it is joined to: one or more names between slashes,
/// none of them empty, `.` or `..`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RelativePath(String);

impl RelativePath {
    /// Reads a path as people write one: with either kind of slash, and with `.` or `..` if it stays inside.
    pub fn tidy(written: &str) -> Option<Self> {
        let has_drive =
            matches!(written.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
        if has_drive || written.starts_with(['/', '\\']) {
            return None;
        }
        let mut names = Vec::new();
        for name in written.split(['/', '\\']) {
            match name {
                "" | "." => {}
                ".." => drop(names.pop()?),
                name => names.push(name),
            }
        }
        names.join("/").try_into().ok()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('/')
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('/').map(|(parent, _)| Self(parent.to_owned()))
    }

    pub fn join(&self, below: &Self) -> Self {
        Self(format!("{self}/{below}"))
    }
}

impl TryFrom<String> for RelativePath {
    type Error = &'static str;

    fn try_from(path: String) -> Result<Self, Self::Error> {
        if path.split('/').any(|name| matches!(name, "" | "." | "..") || name.contains('\0')) {
            return Err("not a plain relative path");
        }
        Ok(Self(path))
    }
}

impl std::borrow::Borrow<str> for RelativePath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RelativePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::RelativePath;

    #[test]
    fn tidies_what_stays_inside() {
        for written in ["a/b.py", r"a\b.py", "./a//b.py", "a/c/../b.py"] {
            assert_eq!(RelativePath::tidy(written).unwrap().as_str(), "a/b.py");
        }
    }

    #[test]
    fn refuses_what_leaves() {
        for written in ["", ".", "..", "../a", "a/../../a", "/a", r"\\host\a", r"C:\a", r"a\..\..\b", "a\0"] {
            assert_eq!(RelativePath::tidy(written), None, "{written:?}");
        }
        assert!(serde_json::from_str::<RelativePath>(r#""a/../b""#).is_err());
    }
}
