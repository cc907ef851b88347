//! Everything that crosses between host and guest. Imports and exports are read from the embedded modules,
//! so the list cannot fall behind them.

mod calls;

pub use calls::Handling;
use serde::Serialize;
use wasmtime::ExternType;

use crate::{embedded, engine, error::Error};

#[derive(Serialize)]
pub struct Guest {
    pub name: &'static str,
    pub version: &'static str,
    pub sha256: &'static str,
    pub imports: Vec<Import>,
    pub exports: Vec<Export>,
}

#[derive(Serialize)]
pub struct Import {
    pub module: String,
    pub name: String,
    pub r#type: String,
    pub handling: Handling,
    pub note: &'static str,
}

#[derive(Serialize)]
pub struct Export {
    pub name: String,
    pub r#type: String,
}

pub fn guests() -> Result<[Guest; 2], Error> {
    let embedded::Embedded { judge, subject, .. } = embedded::get();
    Ok([read("judge", judge, calls::of_judge)?, read("subject", subject, calls::of_subject)?])
}

/// Of a package that was built into the host or a guest.
pub fn locked_version(package: &str) -> &'static str {
    (embedded::get().locked_version)(package)
}

fn read(
    name: &'static str,
    guest: &'static embedded::Guest,
    handling: fn(&str) -> (Handling, &'static str),
) -> Result<Guest, Error> {
    let module = engine::load(guest)?;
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
    let version = locked_version(&format!("probate-{name}"));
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
