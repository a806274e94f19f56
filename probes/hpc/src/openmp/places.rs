//! Names the code that a region or a task runs.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::mem::offset_of;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libc::{Elf64_Ehdr, Elf64_Shdr, Elf64_Sym};
use rustc_hash::FxHashMap;
use wakeline_probe::{Name, intern, loaded, lock, unobserved};

use crate::redirect;

/// Types of sections: all symbols, and the exported ones.
const TABLES: [u64; 2] = [2, 11];
const MAX_NAME_LEN: usize = 4096;
const SYMBOLS_AT_ONCE: u64 = 4096;

/// `FUNCTION`, `FUNCTION+OFFSET`, or `FILE+OFFSET` without symbols.
pub fn name_of(code: usize) -> Name {
    static KNOWN: LazyLock<std::sync::Mutex<FxHashMap<usize, Name>>> =
        LazyLock::new(Default::default);
    let known = lock(&KNOWN).get(&code).copied();
    // Not under our lock, as a thread that holds the loader's may want it.
    known.unwrap_or_else(|| {
        let name = intern(unobserved(|| describe(code)).as_bytes());
        *lock(&KNOWN).entry(code).or_insert(name)
    })
}

fn describe(code: usize) -> String {
    let mut found = None;
    loaded::each(|object, about| {
        // SAFETY: the loader keeps a string there.
        let path = || {
            PathBuf::from(OsStr::from_bytes(unsafe { CStr::from_ptr(about.dlpi_name) }.to_bytes()))
        };
        found = object.segment_of(code).map(|_| (path(), (code - object.base) as u64));
        found.is_none()
    });
    let Some((mut path, address)) = found else { return "unknown code".into() };
    if path.as_os_str().is_empty() {
        path = std::env::current_exe().unwrap_or_default();
    }
    let file = || (path.file_name().unwrap_or_default().to_string_lossy().into(), address);
    match function_at(&path, address).unwrap_or_else(file) {
        (name, 0) => name,
        (name, offset) => format!("{name}+{offset:#x}"),
    }
}

/// A little-endian field.
fn number(bytes: &[u8], at: usize, len: usize) -> u64 {
    bytes[at..at + len].iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Its name, and how far into it the address is. The table is not kept, as few are looked up.
fn function_at(path: &Path, address: u64) -> Option<(String, u64)> {
    let file = File::open(path).ok()?;
    let read = |offset: u64, len: usize| {
        let mut bytes = vec![0; len];
        file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
    };
    let header = read(0, size_of::<Elf64_Ehdr>())?;
    let count = number(&header, offset_of!(Elf64_Ehdr, e_shnum), 2) as usize;
    let sections =
        read(number(&header, offset_of!(Elf64_Ehdr, e_shoff), 8), count * size_of::<Elf64_Shdr>())?;
    let sections: Vec<_> = sections.chunks(size_of::<Elf64_Shdr>()).collect();
    let start = |section| number(section, offset_of!(Elf64_Shdr, sh_offset), 8);
    let of_type = |wanted| {
        sections.iter().find(|own| number(own, offset_of!(Elf64_Shdr, sh_type), 4) == wanted)
    };
    let table = TABLES.into_iter().find_map(of_type)?;
    let names = start(sections.get(number(table, offset_of!(Elf64_Shdr, sh_link), 4) as usize)?);

    let (len, step) = (
        number(table, offset_of!(Elf64_Shdr, sh_size), 8),
        SYMBOLS_AT_ONCE * size_of::<Elf64_Sym>() as u64,
    );
    let mut pieces = (0..len)
        .step_by(step as usize)
        .map_while(|at| read(start(table).checked_add(at)?, step.min(len - at) as usize));
    let (name, offset) = pieces.find_map(|piece| {
        piece.as_chunks::<{ size_of::<Elf64_Sym>() }>().0.iter().find_map(|symbol| {
            let offset = address.wrapping_sub(number(symbol, offset_of!(Elf64_Sym, st_value), 8));
            let is_function = symbol[offset_of!(Elf64_Sym, st_info)] & 0xf == redirect::FUNCTION;
            let is_inside = offset < number(symbol, offset_of!(Elf64_Sym, st_size), 8);
            (is_function && is_inside).then(|| (number(symbol, 0, 4), offset))
        })
    })?;
    let mut text = vec![0; MAX_NAME_LEN + 1];
    file.read_at(&mut text[..MAX_NAME_LEN], names.checked_add(name)?).ok()?;
    Some((CStr::from_bytes_until_nul(&text).ok()?.to_string_lossy().into(), offset))
}
