//! The judge's WASI entry point: it speaks with the host on standard input and output.
#![forbid(unsafe_code)]

use std::io;

use probate_protocol::wire::Channel;

fn main() -> io::Result<()> {
    probate_judge::serve(&mut Channel::new(io::stdin(), io::stdout()))
}
