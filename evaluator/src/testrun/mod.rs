//! `probate test`.

use probate_protocol::exit::Exit;

use crate::Error;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::Operator("no runner profile is built in".into()))
}
