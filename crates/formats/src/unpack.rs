//! Unpacks a compressed input, because pages are read in any order.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use wakeline_model::{Error, Result, Stop};

use crate::recognise::{Compression, Content, PREFIX_LEN};

/// What is inside a compressed file, from its first bytes alone.
pub fn peek(path: &Path, compression: Compression) -> Result<Content> {
    let mut prefix = Vec::new();
    let read = decoder(path, compression)?.take(PREFIX_LEN).read_to_end(&mut prefix);
    read.map_err(|error| damaged(path, &error))?;
    Ok(Content::of_bytes(&prefix, path))
}

pub fn unpack(path: &Path, compression: Compression, to: &Path, stop: &Stop) -> Result<()> {
    let unwritable = |error| Error::scratch(to.parent().unwrap_or(to), error);
    let mut decoder = decoder(path, compression)?;
    let mut out = File::create(to).map_err(unwritable)?;
    let mut buffer = vec![0; 1 << 18];
    loop {
        stop.check()?;
        match decoder.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(len) => out.write_all(&buffer[..len]).map_err(unwritable)?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(damaged(path, &error)),
        }
    }
}

fn decoder(path: &Path, compression: Compression) -> Result<Box<dyn Read>> {
    let unreadable = |error| Error::unreadable(path, &error);
    let file = BufReader::with_capacity(1 << 16, File::open(path).map_err(unreadable)?);
    Ok(match compression {
        Compression::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        Compression::Xz => Box::new(lzma_rust2::XzReader::new(file, true)),
        Compression::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(file).map_err(unreadable)?;
            // As `zstd --long=31` writes.
            decoder.window_log_max(31).map_err(unreadable)?;
            Box::new(decoder)
        }
    })
}

fn damaged(path: &Path, error: &io::Error) -> Error {
    let cause = format!("cannot be unpacked, so it is cut short or damaged: {error}");
    Error::input(path, cause, "let the copy finish, or compress the export again")
}
