//! A folder to install into, and a view of the system in which no source or build can be reached.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use super::copy_into;
use super::toolchain::Toolchain;
use crate::workspace;

/// `room.sh` says what its parts mean.
pub struct Room(TempDir);

impl Room {
    fn new() -> Result<Self> {
        let room = Self(tempfile::tempdir()?);
        ["home", "tmp"].iter().try_for_each(|name| fs::create_dir_all(room.path(name)))?;
        fs::write(room.0.path().join("room.sh"), include_str!("room.sh"))?;
        Ok(room)
    }

    /// This system, without the checkout, the target folder and cargo's clones.
    pub fn without_sources() -> Result<Self> {
        let home = std::env::home_dir().unwrap_or_default().join(".cargo");
        let cargo = std::env::var_os("CARGO_HOME").map_or(home, PathBuf::from);
        let hidden = [workspace::target_folder("")?, workspace::root().into(), cargo];
        let room = Self::new()?;
        fs::write(
            room.0.path().join("hidden"),
            hidden.map(|it| format!("{}\n", it.display())).concat(),
        )?;
        Ok(room)
    }

    /// A system that has nothing but glibc and GCC's runtime.
    pub fn with_old_glibc(toolchain: &Toolchain) -> Result<Self> {
        let room = Self::new()?;
        let root = room.0.path().join("root");
        let runtime = [toolchain.file("libgcc_s.so.1")?, toolchain.file("libgomp.so.1")?];
        copy_into(&root, [toolchain.glibc()])?;
        copy_into(&root.join("lib64"), runtime)?;
        symlink("lib64", root.join("lib"))?;
        Ok(room)
    }

    /// Lets a static QEMU run the programs for aarch64, with pages of 64 KiB as on Grace.
    pub fn emulate(&self, qemu: &Path) -> Result<()> {
        // The ELF header's machine. `F` opens the emulator before the root changes.
        let rule = format!(r":aarch64:M:18:\xb7\x00::{}:PF", qemu.display());
        fill_last_page(&self.0.path().join("root/lib64/ld-linux-aarch64.so.1"))?;
        Ok(fs::write(self.0.path().join("emulator"), rule)?)
    }

    /// In the working folder, which has the same path inside.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    /// A script that becomes this program, inside. It gets none of our variables.
    pub fn launcher(&self, program: &Path) -> Result<PathBuf> {
        let script = self.0.path().join(program.file_name().context("a program has no name")?);
        let (room, program) = (self.0.path().display(), program.display());
        let text = format!(
            "#!/bin/sh\nexec env -i PATH=/usr/bin:/bin HOME='{room}/work/home' TMPDIR='{room}/work/tmp' \
             unshare -Urm sh '{room}/room.sh' '{program}' \"$@\"\n"
        );
        fs::write(&script, text)?;
        fs::set_permissions(&script, fs::Permissions::from_mode(0o755))?;
        Ok(script)
    }

    pub fn command(&self, program: &Path) -> Result<Command> {
        self.launcher(program).map(Command::new)
    }
}

/// The loader allocates from the rest of its last page, of which QEMU maps only 4 KiB unless the
/// segment's size says otherwise.
fn fill_last_page(loader: &Path) -> Result<()> {
    const WRITABLE_LOAD: u64 = 6 << 32 | 1;
    let mut bytes = fs::read(loader)?;
    let mut segments = bytes.as_chunks_mut::<8>().0[8..].chunks_exact_mut(7);
    let Some([_, _, address, _, _, size, _]) =
        segments.find(|it| it[0] == WRITABLE_LOAD.to_le_bytes())
    else {
        bail!("{loader:?} has no data")
    };
    let start = u64::from_le_bytes(*address);
    *size = ((start + u64::from_le_bytes(*size)).next_multiple_of(64 << 10) - start).to_le_bytes();
    Ok(fs::write(loader, bytes)?)
}
