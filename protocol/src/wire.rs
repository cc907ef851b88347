//! Framing. A message is a count of parts, then each part behind its length (little-endian `u32`s).
//! The first part is JSON. The others are blobs: file contents, which travel without being encoded.

use std::io::{self, BufRead, Read, Write};

use serde::{Serialize, de::DeserializeOwned};

pub type Blobs = Vec<Vec<u8>>;

pub fn slices(blobs: &[Vec<u8>]) -> Vec<&[u8]> {
    blobs.iter().map(Vec::as_slice).collect()
}

/// One end of a conversation.
pub struct Channel {
    input: Box<dyn BufRead + Send>,
    output: Box<dyn Write + Send>,
}

impl Channel {
    pub fn new(input: impl Read + Send + 'static, output: impl Write + Send + 'static) -> Self {
        Self { input: Box::new(io::BufReader::new(input)), output: Box::new(io::BufWriter::new(output)) }
    }

    pub fn send(&mut self, message: &impl Serialize, blobs: &[&[u8]]) -> io::Result<()> {
        let json = serde_json::to_vec(message)?;
        self.write_length(blobs.len() + 1)?;
        for part in [json.as_slice()].iter().chain(blobs) {
            self.write_length(part.len())?;
            self.output.write_all(part)?;
        }
        self.output.flush()
    }

    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<(T, Blobs)> {
        let parts = self.read_length()?;
        let json = self.read_part()?;
        let blobs = (1..parts).map(|_| self.read_part()).collect::<io::Result<_>>()?;
        Ok((serde_json::from_slice(&json)?, blobs))
    }

    /// Whether the other end has hung up. Waits for it to do that, or to send.
    pub fn is_closed(&mut self) -> io::Result<bool> {
        Ok(self.input.fill_buf()?.is_empty())
    }

    fn write_length(&mut self, length: usize) -> io::Result<()> {
        let length = u32::try_from(length).map_err(io::Error::other)?;
        self.output.write_all(&length.to_le_bytes())
    }

    fn read_length(&mut self) -> io::Result<usize> {
        let mut bytes = [0; 4];
        self.input.read_exact(&mut bytes)?;
        Ok(u32::from_le_bytes(bytes) as usize)
    }

    fn read_part(&mut self) -> io::Result<Vec<u8>> {
        let length = self.read_length()?;
        let mut part = Vec::new();
        part.try_reserve_exact(length)?;
        self.input.by_ref().take(length as u64).read_to_end(&mut part)?;
        if part.len() < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(part)
    }
}
