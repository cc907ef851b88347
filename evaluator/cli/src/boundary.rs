//! `probate boundary`: everything that crosses between host and guest. Imports and exports are read from
//! the embedded modules, so the list cannot fall behind them.

mod calls;
mod limits;

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use probate_guests::{JUDGE, SUBJECT};
use probate_protocol::exit::Exit;
use serde::Serialize;
use wasmtime::ExternType;

use crate::{Error, sandbox};
use calls::Handling;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Print JSON in place of the tables
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Boundary {
    schema_version: &'static str,
    versions: BTreeMap<&'static str, &'static str>,
    guests: [Guest; 2],
    limits: Vec<limits::Limit>,
}

#[derive(Serialize)]
struct Guest {
    name: &'static str,
    version: &'static str,
    sha256: &'static str,
    imports: Vec<Import>,
    exports: Vec<Export>,
}

#[derive(Serialize)]
struct Import {
    module: String,
    name: String,
    r#type: String,
    handling: Handling,
    note: &'static str,
}

#[derive(Serialize)]
struct Export {
    name: String,
    r#type: String,
}

pub fn run(args: &Args) -> Result<Exit, Error> {
    let versions = ["wasmtime", "wasmtime-wasi", "rustpython-vm"]
        .map(|name| (name, probate_guests::locked_version(name)));
    let boundary = Boundary {
        schema_version: "probate_boundary_v1",
        versions: versions.into_iter().chain([("probate", env!("CARGO_PKG_VERSION"))]).collect(),
        guests: [read("judge", &JUDGE, calls::of_judge)?, read("subject", &SUBJECT, calls::of_subject)?],
        limits: limits::all(),
    };
    let json = || serde_json::to_string_pretty(&boundary).expect("plain data") + "\n";
    match io::stdout().write_all(if args.json { json() } else { tables(&boundary) }.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Operator(format!("standard output: {error}")))
        }
        _ => Ok(Exit::Pass),
    }
}

fn read(
    name: &'static str,
    guest: &'static probate_guests::Guest,
    handling: fn(&str) -> (Handling, &'static str),
) -> Result<Guest, Error> {
    let module = sandbox::load(guest)?;
    let import = |it: wasmtime::ImportType| {
        let (handling, note) = handling(it.name());
        Import {
            module: it.module().into(),
            name: it.name().into(),
            r#type: describe(&it.ty()),
            handling,
            note,
        }
    };
    let mut imports: Vec<_> = module.imports().map(import).collect();
    let mut exports: Vec<_> =
        module.exports().map(|it| Export { name: it.name().into(), r#type: describe(&it.ty()) }).collect();
    imports.sort_by(|a, b| (&a.module, &a.name).cmp(&(&b.module, &b.name)));
    exports.sort_by(|a, b| a.name.cmp(&b.name));
    let version = probate_guests::locked_version(&format!("probate-{name}"));
    Ok(Guest { name, version, sha256: guest.sha256, imports, exports })
}

fn describe(kind: &ExternType) -> String {
    let list =
        |types: Vec<wasmtime::ValType>| types.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match kind {
        ExternType::Func(it) => {
            format!("({}) -> ({})", list(it.params().collect()), list(it.results().collect()))
        }
        ExternType::Global(_) => "global".into(),
        ExternType::Memory(_) => "memory".into(),
        ExternType::Table(_) => "table".into(),
        ExternType::Tag(_) => "tag".into(),
    }
}

fn tables(boundary: &Boundary) -> String {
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
    for limits::Limit { name, value, flag } in &boundary.limits {
        lines.push(format!("    {name:<25} {value:>9}  {}", flag.unwrap_or_default()).trim_end().into());
    }
    lines.join("\n") + "\n"
}
