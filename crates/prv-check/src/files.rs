//! Finds and opens the three files (rule 22).

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use flate2::bufread::GzDecoder;

use crate::breach::Breaches;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

fn named_gz(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "gz")
}

/// Reads the `.pcf` or `.row` that goes with `prv`. A missing one breaks `rule`.
pub(crate) fn read_companion(
    prv: &Path,
    extension: &str,
    rule: u8,
    breaches: &mut Breaches,
) -> Option<String> {
    let plain = if named_gz(prv) { prv.with_extension("") } else { prv.to_owned() };
    let path = plain.with_extension(extension);
    match fs::read(&path) {
        Ok(bytes) if bytes.starts_with(&GZIP_MAGIC) => {
            breaches.add(22, 0, format_args!("{path:?} is compressed"));
        }
        Ok(bytes) => return Some(String::from_utf8_lossy(&bytes).into_owned()),
        Err(error) => breaches.add(rule, 0, format_args!("cannot read {path:?}: {error}")),
    }
    None
}

/// Streams the `.prv`, each line with its `\n`. Returns whether it was read to the end.
pub(crate) fn for_each_line(
    path: &Path,
    breaches: &mut Breaches,
    mut each: impl FnMut(u64, &[u8], &mut Breaches),
) -> bool {
    let opened = File::open(path).and_then(|file| {
        let mut input = BufReader::with_capacity(1 << 16, file);
        Ok((input.fill_buf()?.starts_with(&GZIP_MAGIC), input))
    });
    let (compressed, mut input) = match opened {
        Ok(opened) => opened,
        Err(error) => {
            breaches.add(1, 0, format_args!("cannot read {path:?}: {error}"));
            return false;
        }
    };
    if compressed != named_gz(path) {
        let is = if compressed { "is" } else { "is not" };
        breaches.add(22, 0, format_args!("{path:?} {is} gzip data, against its name"));
    }

    let mut lines = |input: &mut dyn BufRead| -> io::Result<()> {
        let (mut line, mut number) = (Vec::new(), 0);
        while input.read_until(b'\n', &mut line)? > 0 {
            number += 1;
            each(number, &line, breaches);
            line.clear();
        }
        Ok(())
    };
    // `GzDecoder` stops after one member, so whatever is left in `input` follows it.
    let result = match compressed {
        true => lines(&mut BufReader::new(GzDecoder::new(&mut input))),
        false => lines(&mut input),
    };
    match result.and_then(|()| Ok(input.fill_buf()?.is_empty())) {
        Ok(true) => return true,
        Ok(false) => breaches.add(22, 0, "more data follows the first gzip member"),
        Err(error) => {
            let rule = if compressed { 22 } else { 1 };
            breaches.add(rule, 0, format_args!("cannot read {path:?}: {error}"));
        }
    }
    false
}
