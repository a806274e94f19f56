//! Unpacks the probe's libraries where only their user can write.
//!
//! They stay there, because a program may leave children behind that load them much later.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::StatVfsMountFlags;
use wakeline_model::{Error, Result};

include!(concat!(env!("OUT_DIR"), "/libraries.rs"));

/// The folder of the Python files.
pub const SITE: &str = "site";

pub struct Libraries(PathBuf);

impl Libraries {
    pub fn unpack() -> Result<Self> {
        let variable =
            |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        let own = format!("wakeline-probes-{}", rustix::process::geteuid().as_raw());
        let shared = variable("TMPDIR").into_iter().chain(["/tmp", "/dev/shm"].map(PathBuf::from));
        let homes = cache.map(|cache| cache.join("wakeline/probes")).into_iter();
        let mut tried = Vec::new();
        for home in homes.chain(shared.map(|folder| folder.join(&own))) {
            match unpack_in(&home) {
                Ok(libraries) => return Ok(libraries),
                Err(error) => tried.push(format!("{home:?}: {error}")),
            }
        }
        Err(Error::request(
            format!("no folder can hold the probe:\n  {}", tried.join("\n  ")),
            "set TMPDIR to a folder that you can write to and run programs from",
        ))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// `part` is a folder of `probes/`, or [`SITE`].
    pub fn path(&self, part: &str) -> PathBuf {
        self.0.join(if part == SITE { part.into() } else { format!("libwakeline_{part}.so") })
    }
}

fn unpack_in(home: &Path) -> io::Result<Libraries> {
    let refuse = |cause| Err(io::Error::other(cause));
    if home.as_os_str().as_bytes().iter().any(|byte| b" :$".contains(byte)) {
        return refuse("LD_PRELOAD cannot hold a space, a colon or a dollar sign");
    }
    let make = |folder: &Path| DirBuilder::new().recursive(true).mode(0o700).create(folder);
    make(home)?;
    let about = home.symlink_metadata()?;
    if !about.is_dir()
        || about.uid() != rustix::process::geteuid().as_raw()
        || about.mode() & 0o022 != 0
    {
        return refuse("others can write to it");
    } else if rustix::fs::statvfs(home)?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
        return refuse("it is mounted with noexec");
    }
    let libraries = Libraries(home.join(FINGERPRINT));
    make(&libraries.path(SITE))?;
    for (name, bytes) in LIBRARIES {
        let path = libraries.folder().join(name);
        let is_whole = || fs::metadata(&path).is_ok_and(|about| about.len() == bytes.len() as u64);
        if !is_whole() {
            let mut file = tempfile::NamedTempFile::new_in(libraries.folder())?;
            file.write_all(bytes)?;
            // Another rank may have been faster. On NFS, replacing its copy would crash its program.
            if let Err(refused) = file.persist_noclobber(&path)
                && !is_whole()
            {
                refused.file.persist(&path)?;
            }
        }
    }
    Ok(libraries)
}
