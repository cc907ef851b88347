//! Shows `cargo test` as it was typed: without the messages and the output that were asked for in order to be read,
//! and tersely for `-q`.

use probate_protocol::testrun::request::Request;

use super::{
    arguments::{Arguments, has_listing},
    build::FINISHED,
    runner::AS_TYPED,
};
use crate::{
    formats::{libtest_shown::result_lines, rustc},
    profile::Echo,
};

pub fn start(request: &Request) -> Echo {
    let Ok(typed) = Arguments::of(request) else { return Box::new(|_, _, _| {}) };
    let has_listing = has_listing(request);
    let (mut is_built, mut is_in_successes, mut last_phase) = (false, false, String::new());
    Box::new(move |phase, line, shown| {
        if phase != last_phase {
            (is_built, last_phase) = (false, phase.into());
        }
        let text = String::from_utf8_lossy(line);
        let text = rustc::uncoloured(&text);
        let is_message = !is_built && text.starts_with("{\"reason\":");
        is_built |= text.starts_with(FINISHED);
        is_in_successes = match text.trim_end() {
            "successes:" => !typed.shows_output,
            text => is_in_successes && text != "failures:" && !text.starts_with("test result: "),
        };
        // The build is shown once, from the phase in which it happens.
        let is_hidden = match phase {
            _ if is_message => !typed.shows_messages,
            "list" => is_built,
            "test" => !is_built && has_listing || is_in_successes || text.trim_end() == AS_TYPED,
            _ => true,
        };
        let is_quieted = typed.is_quiet && rustc::status(&text).is_some();
        match result_lines(&text).next().filter(|_| typed.is_terse && text.starts_with("test ")) {
            _ if is_hidden || is_quieted => {}
            Some((_, "ok")) => shown.push(b'.'),
            Some((name, "FAILED")) => shown.extend(format!("\n{name} --- FAILED\n").bytes()),
            Some((_, word)) if word.starts_with("ignored") => shown.push(b'i'),
            _ => shown.extend(line),
        }
    })
}
