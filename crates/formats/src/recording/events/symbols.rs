//! Demangles the names of kernels and functions, which are stored as the program has them.

use std::fmt::{self, Write};

use cpp_demangle::DemangleOptions;
use wakeline_model::NameId;
use wakeline_model::text::{is_communication, short_kernel_name};

use super::Chunk;

/// A few hundred mangled bytes can stand for gigabytes.
const MAX_DEMANGLED_LEN: usize = 256 << 10;

#[derive(Clone, Copy)]
pub struct Symbol {
    pub full: NameId,
    pub short: NameId,
    pub communicates: bool,
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() > MAX_DEMANGLED_LEN { Err(fmt::Error) } else { Ok(()) }
    }
}

fn demangled(name: &[u8]) -> Option<String> {
    if let Some(at) = memchr::memmem::find(name, b"+0x") {
        return Some(demangled(&name[..at])? + str::from_utf8(&name[at..]).ok()?);
    }
    let mut text = Bounded(String::new());
    // Rust's older scheme looks like C++'s, and ends in a hash.
    let is_rust = name.starts_with(b"_R") || name.rchunks(20).next()?.starts_with(b"17h");
    match str::from_utf8(name)
        .ok()
        .filter(|_| is_rust)
        .and_then(|name| rustc_demangle::try_demangle(name).ok())
    {
        Some(rust) => write!(text, "{rust:#}").ok()?,
        None if name.starts_with(b"_Z") => {
            let symbol = cpp_demangle::Symbol::new(name).ok()?;
            symbol.structured_demangle(&mut text, &DemangleOptions::default()).ok()?;
        }
        None => return None,
    }
    Some(text.0)
}

impl Chunk<'_, '_, '_> {
    pub fn symbol(&mut self, text: u32) -> Symbol {
        *self.symbols.entry(text).or_insert_with(|| {
            let stored = self.texts[text as usize];
            let plain = demangled(stored);
            let full = plain.as_ref().map_or(stored, String::as_bytes);
            let short = short_kernel_name(full);
            Symbol {
                full: self.out.name(full),
                short: self.out.name(short),
                communicates: is_communication(short),
            }
        })
    }
}
