//! Starts one pinned tool, as often as the evaluator asks, and hands back what it printed. That is how git is asked
//! about a checkout before there is a plan.

use std::{
    fs::File,
    io,
    process::{Command, Stdio},
};

use probate_protocol::{
    Sha256,
    testrun::{
        against::{Errand, Exited},
        request::Tool,
    },
    wire::Channel,
};

pub const FLAG: &str = "--errands";

pub fn serve(mut evaluator: Channel) -> io::Result<()> {
    let (tool, _): (Tool, _) = evaluator.receive()?;
    if Sha256::of_stream(File::open(&tool.executable)?)? != tool.sha256 {
        return Err(io::Error::other(format!("{} does not match its pin", tool.executable)));
    }
    while !evaluator.is_closed()? {
        let (Errand { folder, arguments, environment }, _) = evaluator.receive()?;
        let mut command = Command::new(&tool.executable);
        command.args(arguments).envs(environment).current_dir(folder).stdin(Stdio::null());
        let (code, stdout, stderr) = match command.output() {
            Ok(it) => (it.status.code(), it.stdout, String::from_utf8_lossy(&it.stderr).into()),
            Err(error) => (None, Vec::new(), error.to_string()),
        };
        evaluator.send(&Exited { code, stderr }, &[&stdout])?;
    }
    Ok(())
}
