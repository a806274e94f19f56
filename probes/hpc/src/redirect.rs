//! Makes the callers of a library's functions call hooks instead.
//!
//! The library's symbols get new values, which the loader and `dlsym` then hand out by their usual
//! rules, and the references that are bound already are changed to match. So a program finds just
//! the functions that it finds without us, in the library that it chose.

use rustc_hash::FxHashMap;
use wakeline_probe::loaded::{self, Object};
use wakeline_probe::{intern, warn};

use crate::call::{Function, Handler, Hook};
use crate::stubs;

/// A type of symbol.
pub const FUNCTION: u8 = 2;

pub struct Plan {
    /// As it is shown. Symbols that agree in this and in their address share a hook.
    pub name: &'static str,
    pub gives_real: bool,
    pub handler: Handler,
}

/// Looks in a table whose rows each have names, with spaces between them.
pub fn find<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
    let has_it = |names: &str| names.contains(name) && names.split(' ').any(|own| own == name);
    table.iter().find(|(_, names)| has_it(names)).map(|&(found, _)| found)
}

/// The library's functions that are not redirected yet, each with the index of its symbol.
pub fn functions(library: Object) -> impl Iterator<Item = (usize, &'static str, Function)> {
    let symbols = library.symbols();
    (0..library.symbol_count()).filter_map(move |index| {
        // SAFETY: the index is below the count.
        let (symbol, name) = unsafe { symbols?.get(index) };
        let address = library.base.wrapping_add(symbol.st_value as usize);
        (symbol.st_shndx != 0 && symbol.st_info & 0xf == FUNCTION).then_some(())?;
        library.segment_of(address)?;
        Some((index, str::from_utf8(name).ok()?, Function(address)))
    })
}

/// Hooks each function that `plan` has a plan for.
pub fn library(runtime: &str, library: Object, plan: impl Fn(&'static str) -> Option<Plan>) {
    let Some(symbols) = library.symbols() else { return };
    let (mut shared, mut by_symbol, mut values) =
        <(FxHashMap<_, _>, FxHashMap<_, _>, Vec<_>)>::default();
    let mut is_whole = true;
    for (index, symbol, function) in functions(library) {
        let Some(Plan { name, gives_real, handler }) = plan(symbol) else { continue };
        let give =
            || stubs::give(Hook { function, name: intern(name.as_bytes()), gives_real, handler });
        let Some(stub) = *shared.entry((name, function)).or_insert_with(give) else {
            is_whole = false;
            continue;
        };
        by_symbol.insert((symbol.as_bytes(), function.0), stub);
        let value = symbols.first.wrapping_add(index) as usize
            + std::mem::offset_of!(libc::Elf64_Sym, st_value);
        values.push((value, stub.wrapping_sub(library.base)));
    }
    // SAFETY: each stub stands for the function whose place it takes.
    is_whole &= unsafe { library.overwrite(&values) };
    loaded::each(|caller, _| {
        if caller.base != library.base {
            is_whole &= rebind(caller, library, &by_symbol);
        }
        true
    });
    if !is_whole {
        warn(&format!("some calls of {runtime} cannot be redirected, and are not traced"));
    }
}

fn rebind(caller: Object, library: Object, stubs: &FxHashMap<(&[u8], usize), usize>) -> bool {
    let symbols = caller.symbols();
    let change = |&[offset, about, _]: &[usize; 3]| {
        let (slot, index) = (caller.base.wrapping_add(offset), about >> 32);
        (index != 0 && slot.is_multiple_of(8)).then_some(())?;
        // SAFETY: the loader has written there.
        let target = unsafe { (slot as *const usize).read_volatile() };
        library.segment_of(target)?;
        // SAFETY: the relocation names it.
        let (_, name) = unsafe { symbols?.get(index) };
        Some((slot, *stubs.get(&(name, target))?))
    };
    // SAFETY: the slot is aligned, and the stub stands for the function that is there.
    let fails = |&word: &(usize, usize)| !unsafe { caller.overwrite(&[word]) };
    caller.relocations().filter_map(change).filter(fails).count() == 0
}
