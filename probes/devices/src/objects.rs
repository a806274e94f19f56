//! The libraries that the process has loaded, and the slots through which they call others.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use libc::dl_phdr_info;
use wakeline_probe::loaded;

use crate::support::text;

const STT_OBJECT: u8 = 1;
/// `GLOB_DAT` and `JUMP_SLOT`.
const SLOT_TYPES: [u32; 2] = if cfg!(target_arch = "x86_64") { [6, 7] } else { [1025, 1026] };

pub struct Object<'a>(pub &'a dl_phdr_info, loaded::Object);

/// Where an object keeps the address of another's function.
#[derive(Clone, Copy)]
pub struct Slot {
    address: usize,
    object: loaded::Object,
}

/// The loader holds a lock meanwhile, so `visit` must not load anything.
pub fn each(mut visit: impl FnMut(Object<'_>)) {
    loaded::each(|object, about| {
        visit(Object(about, object));
        true
    });
}

pub fn paths() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    each(|object| paths.push(object.path().into()));
    paths
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// What a message calls an object.
pub fn shown(path: &Path) -> String {
    let program = || std::env::current_exe().unwrap_or_default();
    if path.as_os_str().is_empty() { file_name(&program()).into() } else { file_name(path).into() }
}

impl Object<'_> {
    /// Empty for the program.
    pub fn path(&self) -> &Path {
        // SAFETY: the loader's string.
        Path::new(OsStr::from_bytes(unsafe { text(self.0.dlpi_name) }))
    }

    pub fn holds(&self, address: usize) -> bool {
        self.1.segment_of(address).is_some()
    }

    /// Visits the functions that it takes from other objects.
    pub fn imports(&self, mut visit: impl FnMut(&[u8], Slot)) {
        let Some(symbols) = self.1.symbols() else { return };
        for &[offset, about, _] in
            self.1.relocations().filter(|it| SLOT_TYPES.contains(&(it[1] as u32)))
        {
            // SAFETY: the relocation names it.
            let (symbol, name) = unsafe { symbols.get(about >> 32) };
            if symbol.st_shndx == 0 && symbol.st_info & 15 != STT_OBJECT {
                let address = self.1.base.wrapping_add(offset);
                visit(name, Slot { address, object: self.1 });
            }
        }
    }
}

impl Slot {
    /// # Safety
    /// Its object is relocated, and still loaded.
    pub unsafe fn get(self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { AtomicUsize::from_ptr(self.address as *mut _) }.load(SeqCst)
    }

    /// Gives whether it could be written.
    ///
    /// # Safety
    /// As for [`Self::get`], and the function can stand for the one that is there.
    pub unsafe fn set(self, function: usize) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.object.overwrite(&[(self.address, function)]) }
    }
}
