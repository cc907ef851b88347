//! Keeps the start of a stream on disk and its last lines in memory. The rest is drained and counted.

use std::{
    fs::File,
    future,
    io::{self, PipeWriter, Write},
};

use probate_protocol::{Hasher, testrun::execution::Stream};
use tokio::{io::AsyncReadExt, net::unix::pipe::Receiver};

use crate::echo::Echo;

const CHUNK: usize = 1 << 16;
const TAIL: usize = 2048;
/// More chunks than a pipe holds. Whoever supplies these is still writing, and is not waited for.
const LAST_CHUNKS: usize = 256;

pub struct Capture {
    pipe: Receiver,
    file: File,
    limit: u64,
    bytes: u64,
    kept_bytes: u64,
    hasher: Hasher,
    tail: Vec<u8>,
    error: Option<io::Error>,
    echo: Option<Echo>,
}

pub struct Captured {
    pub stream: Stream,
    pub tail: String,
    pub error: Option<io::Error>,
}

impl Capture {
    pub fn new(file: File, limit: u64, echo: Option<Echo>) -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        let pipe = Receiver::from_owned_fd(reader.into())?;
        let hasher = Hasher::default();
        Ok((
            Self { pipe, file, limit, bytes: 0, kept_bytes: 0, hasher, tail: Vec::new(), error: None, echo },
            writer,
        ))
    }

    /// Never returns: the end of a stream does not end a phase. Loses nothing when it is dropped.
    pub async fn pump<Never>(&mut self) -> Never {
        let mut chunk = vec![0; CHUNK];
        loop {
            let room = match &self.echo {
                Some(echo) => echo.wait_for_room().await,
                None => None,
            };
            let Ok(length @ 1..) = self.pipe.read(&mut chunk).await else { break };
            self.echo.iter().zip([room]).for_each(|(echo, room)| echo.send(&chunk[..length], room));
            self.take(&chunk[..length]);
        }
        future::pending().await
    }

    /// Takes what is in the pipe now, without waiting for anyone who still holds it open.
    pub fn finish(mut self) -> Captured {
        let mut chunk = vec![0; CHUNK];
        for _ in 0..LAST_CHUNKS {
            let Ok(length @ 1..) = nix::unistd::read(&self.pipe, &mut chunk) else { break };
            self.echo.iter().for_each(|echo| echo.send(&chunk[..length], None));
            self.take(&chunk[..length]);
        }
        self.echo.iter().for_each(|echo| echo.send(&[], None));
        Captured {
            stream: Stream { bytes: self.bytes, kept_bytes: self.kept_bytes, sha256: self.hasher.finish() },
            tail: String::from_utf8_lossy(&self.tail).into(),
            error: self.error,
        }
    }

    fn take(&mut self, chunk: &[u8]) {
        self.bytes += chunk.len() as u64;
        self.tail.extend(&chunk[chunk.len().saturating_sub(TAIL)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
        if self.error.is_none() {
            let kept = &chunk[..(self.limit - self.kept_bytes).min(chunk.len() as u64) as usize];
            self.error = self.file.write_all(kept).err();
            self.hasher.update(kept);
            self.kept_bytes += kept.len() as u64;
        }
    }
}
