//! The small file that names an archive and gives the sizes of its chunks.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use wakeline_model::{Error, Result};

use super::super::MAGIC;
use super::super::codes::{CHUNK_BYTES, CHUNK_MARK};
use super::fields::Fields;

pub struct Anchor {
    pub version: [u8; 3],
    pub event_chunk_bytes: u64,
    pub definition_chunk_bytes: u64,
    pub creator: String,
}

impl Anchor {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(*CHUNK_BYTES.start()).read_to_end(&mut bytes))
            .map_err(|error| Error::unreadable(path, &error))?;
        let refuse = |cause: &str, remedy| Err(Error::input(path, cause, remedy));
        if !bytes.starts_with(&CHUNK_MARK) {
            return refuse("was written by a big-endian machine", "read it with the OTF2 library");
        }
        let mut fields = Fields::new(&bytes, (2 + MAGIC.len()).min(bytes.len()), bytes.len());
        let [_, format, version @ ..] = [(); 5].map(|()| fields.byte());
        let [event_chunk_bytes, definition_chunk_bytes] = [fields.fixed(8), fields.fixed(8)];
        let [substrate, compression] = [fields.byte(), fields.byte()];
        let (_locations, _definitions, _machine) =
            (fields.fixed(8), fields.fixed(8), fields.text());
        let creator = String::from_utf8_lossy(fields.text()).into_owned();
        let sizes = [event_chunk_bytes, definition_chunk_bytes];
        if fields.is_bad || !sizes.iter().all(|size| CHUNK_BYTES.contains(size)) {
            refuse("is a damaged OTF2 anchor", "copy the archive again")
        } else if format > 2 || version < [1, 2, 0] {
            let cause = format!("is of OTF2 {}.{}, in format {format}", version[0], version[1]);
            refuse(&cause, "wakeline reads formats 1 and 2, from OTF2 1.2 on")
        } else if substrate != 1 || compression != 1 {
            refuse(
                "keeps its events in SIONlib containers or compressed files",
                "record with SCOREP_TRACING_USE_SION=false",
            )
        } else {
            Ok(Self { version, event_chunk_bytes, definition_chunk_bytes, creator })
        }
    }
}
