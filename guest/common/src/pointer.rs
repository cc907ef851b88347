//! JSON Pointers: RFC 6901.

/// The steps of one.
pub fn parse(written: &str) -> Result<Vec<String>, String> {
    if written.is_empty() {
        return Ok(Vec::new());
    }
    let steps = written
        .strip_prefix('/')
        .ok_or_else(|| format!("a JSON Pointer begins with a slash, as in \"/{written}\""))?;
    if steps.split('~').skip(1).any(|rest| !rest.starts_with(['0', '1'])) {
        return Err("in a JSON Pointer, `~` is written `~0`".into());
    }
    Ok(steps.split('/').map(|step| step.replace("~1", "/").replace("~0", "~")).collect())
}

/// `name` as one step, so that it cannot pass for a path.
pub fn step(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
}
