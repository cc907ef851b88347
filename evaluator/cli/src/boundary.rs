//! The tables of `probate boundary`.

use probate_library::boundary::{Boundary, Guest, Import, Limit};

pub fn tables(boundary: &Boundary) -> String {
    let versions: Vec<_> =
        boundary.versions.iter().map(|(name, version)| format!("{name} {version}")).collect();
    let mut lines = vec![versions.join(", ")];
    for Guest { name, version, sha256, imports, exports } in &boundary.guests {
        lines.push(format!("\n{name} {version}, sha256 {sha256}"));
        for group in imports.chunk_by(|a, b| a.module == b.module) {
            lines.push(format!("  imports from {}", group[0].module));
            for Import { name, handling, note, .. } in group {
                let handling = serde_json::json!(handling).as_str().unwrap_or_default().to_owned();
                lines.push(format!("    {name:<25} {handling:<8} {note}"));
            }
        }
        lines.push("  exports".into());
        lines.extend(exports.iter().map(|it| format!("    {:<25} {}", it.name, it.r#type)));
    }
    lines.push("\nlimits".into());
    for Limit { name, value, flag } in &boundary.limits {
        lines.push(format!("    {name:<25} {value:>9}  {}", flag.unwrap_or_default()).trim_end().into());
    }
    lines.join("\n") + "\n"
}
