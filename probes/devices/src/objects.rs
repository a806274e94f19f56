//! The libraries that the process has loaded, and the slots through which they call others.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use libc::{Elf64_Phdr, Elf64_Sym, dl_phdr_info};

use crate::support::text;

const DT_PLTRELSZ: usize = 2;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_JMPREL: usize = 23;
const STT_OBJECT: u8 = 1;
/// `GLOB_DAT` and `JUMP_SLOT`.
const SLOT_TYPES: [u32; 2] = if cfg!(target_arch = "x86_64") { [6, 7] } else { [1025, 1026] };

#[repr(C)]
struct Relocation {
    offset: usize,
    info: u64,
    addend: i64,
}

pub struct Object<'a>(pub &'a dl_phdr_info);

/// Where an object keeps the address of another's function.
#[derive(Clone, Copy)]
pub struct Slot {
    address: usize,
    is_protected: bool,
}

/// The loader holds a lock meanwhile, so `visit` must not load anything.
pub fn each(mut visit: impl FnMut(Object<'_>)) {
    unsafe extern "C" fn step(info: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: these are the loader's record and the closure below.
        unsafe { (*visit.cast::<&mut dyn FnMut(Object<'_>)>())(Object(&*info)) };
        0
    }
    let mut visit: &mut dyn FnMut(Object<'_>) = &mut visit;
    // SAFETY: the closure outlasts the call.
    unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) };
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

    fn segments(&self, kind: u32) -> impl Iterator<Item = Range<usize>> {
        // SAFETY: the loader's array.
        let headers: &[Elf64_Phdr] =
            unsafe { std::slice::from_raw_parts(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) };
        headers.iter().filter(move |header| header.p_type == kind).map(|header| {
            let start = self.0.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
            start..start + header.p_memsz as usize
        })
    }

    pub fn holds(&self, address: usize) -> bool {
        self.segments(libc::PT_LOAD).any(|segment| segment.contains(&address))
    }

    /// Visits the functions that it takes from other objects.
    pub fn imports(&self, mut visit: impl FnMut(&[u8], Slot)) {
        let Some(dynamic) = self.segments(libc::PT_DYNAMIC).next() else { return };
        let base = self.0.dlpi_addr as usize;
        // SAFETY: the segment is loaded, and holds pairs of a tag and a value.
        let entries: &[[usize; 2]] =
            unsafe { std::slice::from_raw_parts(dynamic.start as *const _, dynamic.len() / 16) };
        let value = |tag| {
            let mut used = entries.iter().take_while(|entry| entry[0] != 0);
            used.find(|entry| entry[0] == tag).map(|entry| entry[1])
        };
        // The loader adds the base only where it can write.
        let address =
            |tag| value(tag).map(|at| if self.holds(at) { at } else { base.wrapping_add(at) });
        let Some((strings, symbols)) = address(DT_STRTAB).zip(address(DT_SYMTAB)) else { return };
        let protected = self.segments(libc::PT_GNU_RELRO).next().unwrap_or_default();
        let protected = page_of(protected.start)..page_of(protected.end);
        for (table, size) in [(DT_JMPREL, DT_PLTRELSZ), (DT_RELA, DT_RELASZ)] {
            let Some((table, size)) = address(table).zip(value(size)) else { continue };
            // SAFETY: the loader has followed the same tables.
            unsafe {
                let count = size / size_of::<Relocation>();
                let all = std::slice::from_raw_parts(table as *const Relocation, count);
                for relocation in all.iter().filter(|it| SLOT_TYPES.contains(&(it.info as u32))) {
                    let symbol =
                        &*(symbols as *const Elf64_Sym).add((relocation.info >> 32) as usize);
                    if symbol.st_shndx == 0 && symbol.st_info & 15 != STT_OBJECT {
                        let name = CStr::from_ptr((strings + symbol.st_name as usize) as *const _);
                        let address = base.wrapping_add(relocation.offset);
                        visit(
                            name.to_bytes(),
                            Slot { address, is_protected: protected.contains(&address) },
                        );
                    }
                }
            }
        }
    }
}

fn page_size() -> usize {
    // SAFETY: it only reads a number.
    unsafe { libc::getauxval(libc::AT_PAGESZ) as usize }
}

fn page_of(address: usize) -> usize {
    address & !(page_size() - 1)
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
        // SAFETY: the caller's promise. The page gets back the rights that the loader gave it.
        unsafe {
            let page = page_of(self.address) as *mut c_void;
            let allow =
                |rights| !self.is_protected || libc::mprotect(page, page_size(), rights) == 0;
            let is_writable = allow(libc::PROT_READ | libc::PROT_WRITE);
            if is_writable {
                AtomicUsize::from_ptr(self.address as *mut _).store(function, SeqCst);
                allow(libc::PROT_READ);
            }
            is_writable
        }
    }
}
