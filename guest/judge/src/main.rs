//! The judge's WASI entry point: it speaks with the host on standard input and output.
#![forbid(unsafe_code)]

use std::io;

use probate_protocol::wire::Channel;

fn main() -> io::Result<()> {
    // One large step, so that the memory does not grow a page at a time.
    drop(std::hint::black_box(Vec::<u8>::with_capacity(64 << 20)));
    probate_judge::serve(&mut Channel::new(io::stdin(), io::stdout()))
}
