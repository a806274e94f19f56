//! Appends chunks to this recorder's file, at once or by way of a node's own disk.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{FallocateFlags, fallocate};
use rustix::io::Errno;
use wakeline_model::Result;
use wakeline_wire::PART_EXTENSION;

use crate::destination::unwritable;

/// Kept free on the disk and below `--max-size`, so that the recording can say what it lacks.
pub const RESERVE: u64 = 16 << 10;

struct Tail {
    path: PathBuf,
    file: File,
    len: u64,
}

impl Tail {
    /// All of it or nothing.
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, self.len).inspect_err(|_| _ = self.file.set_len(self.len))?;
        self.len += bytes.len() as u64;
        Ok(())
    }
}

pub struct Sink {
    output: Tail,
    /// It has all that the output has, and more.
    stage: Option<Tail>,
}

impl Sink {
    pub fn open(path: PathBuf, stage: Option<&Path>) -> Result<Self> {
        let file =
            File::options().write(true).open(&path).map_err(|error| unwritable(&path, error))?;
        let stage = stage.map(|folder| {
            let (mut builder, suffix) = (tempfile::Builder::new(), format!(".{PART_EXTENSION}"));
            let made = fs::create_dir_all(folder).and_then(|()| {
                let folder = folder.canonicalize()?;
                Ok(builder.prefix("wakeline-").suffix(&suffix).tempfile_in(folder)?.keep()?)
            });
            made.map(|(file, path)| Tail { path, file, len: 0 })
                .map_err(|error| unwritable(folder, error))
        });
        Ok(Self { output: Tail { path, file, len: 0 }, stage: stage.transpose()? })
    }

    pub fn stage(&self) -> Option<&Path> {
        self.stage.as_ref().map(|stage| &*stage.path)
    }

    pub fn len(&self) -> u64 {
        self.stage.as_ref().unwrap_or(&self.output).len
    }

    /// The error names the file.
    pub fn append(&mut self, chunk: &[u8], may_use_reserve: bool) -> Result<(), String> {
        let tail = self.stage.as_mut().unwrap_or(&mut self.output);
        let wanted = chunk.len() as u64 + RESERVE;
        let reserved = (!may_use_reserve)
            .then(|| fallocate(&tail.file, FallocateFlags::KEEP_SIZE, tail.len, wanted));
        let written = match reserved {
            Some(Err(error @ (Errno::NOSPC | Errno::DQUOT))) => Err(error.into()),
            _ => tail.append(chunk),
        };
        written.map_err(|error| format!("{:?} cannot be written: {error}", tail.path))
    }

    /// Puts a new file in the output's place, so that a kill leaves the one or the other.
    pub fn replace(&mut self, bytes: &[u8]) -> Result<(), String> {
        let output = &mut self.output;
        let mut replace = || {
            let mut new =
                tempfile::NamedTempFile::new_in(output.path.parent().unwrap_or(Path::new(".")))?;
            new.as_file().set_permissions(output.file.metadata()?.permissions())?;
            io::Write::write_all(&mut new, bytes)?;
            (output.file, output.len) = (new.persist(&output.path)?, bytes.len() as u64);
            io::Result::Ok(())
        };
        replace().map_err(|error| format!("{:?} cannot be written: {error}", output.path))
    }

    /// Copies to the output what only the stage has.
    pub fn publish(&mut self) -> Result<(), String> {
        let (Some(stage), output) = (&self.stage, &mut self.output) else { return Ok(()) };
        let mut buffer = Vec::new();
        while output.len < stage.len {
            buffer.resize((stage.len - output.len).min(4 << 20) as usize, 0);
            let copied = stage
                .file
                .read_exact_at(&mut buffer, output.len)
                .and_then(|()| output.append(&buffer));
            copied.map_err(|error| {
                format!(
                    "{:?} cannot be written: {error}; the whole file is kept as {:?}",
                    output.path, stage.path
                )
            })?;
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<(), String> {
        self.publish()?;
        // This gives the reserve back.
        _ = self.output.file.set_len(self.output.len);
        self.stage.take().into_iter().for_each(|stage| _ = fs::remove_file(stage.path));
        Ok(())
    }

    pub fn discard(&mut self) {
        self.stage.iter().chain([&self.output]).for_each(|tail| _ = fs::remove_file(&tail.path));
    }
}
