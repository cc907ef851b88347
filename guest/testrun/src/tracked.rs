//! The files that git tracks, read from its index. Git does not ignore these, whatever `.gitignore` says.

/// An entry's times, numbers and size, which come before the name of its object.
const STAT_BYTES: usize = 40;
/// SHA-1 and SHA-256. The index does not say which it has, but only one fits the lengths of its names.
const OBJECT_NAME_BYTES: [usize; 2] = [20, 32];
const HAS_MORE_FLAGS: u16 = 0x4000;
/// In an entry's flags. A longer name has this length too, and no file has it.
const NAME_LENGTH: u16 = 0xfff;

/// Those beneath `folder`, from there. An index that cannot be read has none.
pub fn beneath(folder: &str, index: &[u8]) -> Vec<String> {
    let names = OBJECT_NAME_BYTES.into_iter().find_map(|width| names(index, width)).unwrap_or_default();
    let start = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    names.iter().filter_map(|name| Some(name.strip_prefix(&start)?.into())).collect()
}

fn names(index: &[u8], object_name_bytes: usize) -> Option<Vec<String>> {
    let (version, rest) = index.strip_prefix(b"DIRC")?.split_first_chunk()?;
    let (count, mut rest) = rest.split_first_chunk()?;
    let shares_prefixes = u32::from_be_bytes(*version) == 4;
    let (mut names, mut name) = (Vec::new(), Vec::new());
    for _ in 0..u32::from_be_bytes(*count) {
        let (flags, after) = rest.get(STAT_BYTES + object_name_bytes..)?.split_first_chunk()?;
        let flags = u16::from_be_bytes(*flags);
        let mut after = after.get(if flags & HAS_MORE_FLAGS == 0 { 0 } else { 2 }..)?;
        let dropped = if shares_prefixes { offset(&mut after)? } else { name.len() };
        name.truncate(name.len().checked_sub(dropped)?);
        let length = after.iter().position(|byte| *byte == 0)?;
        name.extend(&after[..length]);
        (name.len() == usize::from(flags & NAME_LENGTH)).then_some(())?;
        let used = rest.len() - after.len() + length + 1;
        rest = rest.get(if shares_prefixes { used } else { used.next_multiple_of(8) }..)?;
        names.extend(str::from_utf8(&name).map(String::from));
    }
    Some(names)
}

/// Seven bits a byte, the highest first. Each byte that is not the last also adds one.
fn offset(bytes: &mut &[u8]) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let byte = bytes.split_off_first()?;
        value = value.checked_mul(128)? | usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?;
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, process::Command};

    use super::beneath;

    #[test]
    fn each_kind_of_index_that_git_writes_is_read_and_no_part_of_one_panics() {
        let long = format!("a/{}", "n".repeat(200));
        for (hash, version) in [("sha1", 2), ("sha1", 4), ("sha256", 2), ("sha256", 4)] {
            let folder = tempfile::tempdir().unwrap();
            let git = |words: String| {
                let mut git = Command::new("git");
                assert!(git.current_dir(&folder).args(words.split(' ')).status().unwrap().success());
            };
            fs::create_dir(folder.path().join("a")).unwrap();
            for name in ["a/b", &long, "ab", "é"] {
                fs::write(folder.path().join(name), "").unwrap();
            }
            git(format!("init -q --object-format={hash}"));
            git("add a é".into());
            git(format!("update-index --index-version {version}"));
            git("add --intent-to-add ab".into());
            let index = fs::read(folder.path().join(".git/index")).unwrap();
            assert_eq!(beneath("", &index), ["a/b", &long, "ab", "é"], "{hash}, {version}");
            assert_eq!(beneath("a", &index), ["b", &long[2..]]);
            assert!((0..index.len()).all(|length| matches!(beneath("", &index[..length]).len(), 0 | 4)));
        }
    }
}
