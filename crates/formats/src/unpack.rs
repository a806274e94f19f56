//! Unpacks a compressed input, because pages are read in any order.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;

use wakeline_model::{Error, Result, Stop};

use crate::recognise::{Compression, Content};

/// What is inside a compressed file, from its first bytes alone.
pub fn peek(path: &Path, compression: Compression) -> Result<Content> {
    Content::of_reader(decoder(path, compression)?, path).map_err(|error| damaged(path, &error))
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

fn decoder(path: &Path, compression: Compression) -> Result<Box<dyn Read + Send>> {
    let opened = File::open(path).and_then(|file| decoder_of(file, compression));
    opened.map_err(|error| Error::unreadable(path, &error))
}

pub(crate) fn decoder_of(file: File, compression: Compression) -> io::Result<Box<dyn Read + Send>> {
    let file = BufReader::with_capacity(1 << 16, file);
    Ok(match compression {
        Compression::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
        Compression::Xz => Box::new(lzma_rust2::XzReader::new(file, true)),
        Compression::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(file)?;
            // As `zstd --long=31` writes.
            decoder.window_log_max(31)?;
            Box::new(decoder)
        }
    })
}

fn damaged(path: &Path, error: &io::Error) -> Error {
    let cause = format!("cannot be unpacked, so it is cut short or damaged: {error}");
    Error::input(path, cause, "let the copy finish, or compress the export again")
}
