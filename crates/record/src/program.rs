//! Finds a program, and tells whether a library can be preloaded into it.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, ReadCache, elf};
use rustix::process::{getegid, geteuid};

pub struct Program(pub PathBuf);

impl Program {
    /// As `execvp` would, in `folders` or else in our own `PATH`.
    pub fn find(name: &OsStr, folders: Option<&OsStr>) -> Option<Self> {
        let is_program = |path: &PathBuf| {
            path.metadata().is_ok_and(|about| about.is_file() && about.mode() & 0o111 != 0)
        };
        if name.as_bytes().contains(&b'/') {
            return Some(name.into()).filter(is_program).map(Self);
        }
        let folders = folders.map(OsStr::to_owned).or_else(|| std::env::var_os("PATH"));
        let folders = folders.unwrap_or_else(|| "/bin:/usr/bin".into());
        std::env::split_paths(&folders).map(|folder| folder.join(name)).find(is_program).map(Self)
    }

    /// A sentence, if it cannot be traced.
    pub fn obstacle(&self) -> Option<String> {
        let (cause, remedy) = obstacle(&self.0)?;
        Some(format!(
            "{:?} {cause}, so no probe can be loaded into it and its calls are missing; {remedy}",
            self.0
        ))
    }
}

fn obstacle(path: &Path) -> Option<(&'static str, &'static str)> {
    let about = path.metadata().ok()?;
    let changes = |bit, id, own| about.mode() & bit != 0 && id != own;
    if changes(libc::S_ISUID, about.uid(), geteuid().as_raw())
        || changes(libc::S_ISGID, about.gid(), getegid().as_raw())
    {
        return Some(("is setuid or setgid", "record a copy without that bit"));
    }
    let (file, mut magic) = (File::open(path).ok()?, [0; 5]);
    file.read_exact_at(&mut magic, 0).ok()?;
    if magic == *b"\x7fELF\x01" {
        return Some(("is a 32-bit program", "build it for 64 bits"));
    }
    let cache = ReadCache::new(file);
    let header = elf::FileHeader64::<Endianness>::parse(&cache).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, &cache).ok()?;
    let has_loader = segments.iter().any(|segment| segment.p_type(endian) == elf::PT_INTERP);
    // The loader itself has none, and can be run to load a program.
    let is_loader = path.file_name().is_some_and(|name| name.as_bytes().starts_with(b"ld-"));
    (!has_loader && !is_loader).then_some(("is statically linked", "link it dynamically"))
}
