//! The program and the libraries that the loader has mapped, read without its help: `dlopen` and
//! `dlsym` would run the constructors of a library whose turn has not come.

use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::slice::from_raw_parts;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use libc::{Elf64_Phdr, Elf64_Sym, PROT_EXEC, PROT_READ, PROT_WRITE, dl_phdr_info};

const HASH: usize = 4;
const STRINGS: usize = 5;
const SYMBOLS: usize = 6;
const GNU_HASH: usize = 0x6fff_fef5;
/// The tags of each table and of its size.
const RELOCATIONS: [(usize, usize); 2] = [(7, 8), (23, 2)];

/// What a part exports as `wakeline_attach`, to be told of a library that defines a symbol.
pub type Attach = fn(symbol: &[u8], library: Object);

/// Valid while it is loaded.
#[derive(Clone, Copy)]
pub struct Object {
    pub base: usize,
    pub segments: &'static [Elf64_Phdr],
}

/// Visits them in the order of their loading, until `visit` gives false. It must not load any.
pub fn each<F: FnMut(Object, &dl_phdr_info) -> bool>(mut visit: F) {
    unsafe extern "C" fn step<F: FnMut(Object, &dl_phdr_info) -> bool>(
        about: *mut dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes an object, and hands our pointer back.
        unsafe {
            let segments = from_raw_parts((*about).dlpi_phdr, (*about).dlpi_phnum.into());
            let object = Object { base: (*about).dlpi_addr as usize, segments };
            (!(*visit.cast::<F>())(object, &*about)).into()
        }
    }
    // SAFETY: `step` is made for this type.
    unsafe { libc::dl_iterate_phdr(Some(step::<F>), (&raw mut visit).cast()) };
}

impl Object {
    fn extent(self, segment: &Elf64_Phdr) -> Range<usize> {
        let start = self.base.wrapping_add(segment.p_vaddr as usize);
        start..start + segment.p_memsz as usize
    }

    pub fn segment_of(self, address: usize) -> Option<&'static Elf64_Phdr> {
        let mut mapped = self.segments.iter().filter(|segment| segment.p_type == libc::PT_LOAD);
        mapped.find(|segment| self.extent(segment).contains(&address))
    }

    /// Stores words, each an address and a value, also where the loader has sealed the pages.
    /// Gives whether the system allowed it.
    ///
    /// # Safety
    /// The object is relocated and still loaded. The addresses are aligned, rise, and lie in one
    /// segment, and each value can stand for the one that is there.
    pub unsafe fn overwrite(self, words: &[(usize, usize)]) -> bool {
        let Some((&(first, _), &(last, _))) = words.first().zip(words.last()) else { return true };
        let Some(segment) = self.segment_of(first) else { return false };
        // SAFETY: it only reads a number. On Arm, that differs between kernels.
        let page = |address| address & !(unsafe { libc::getauxval(libc::AT_PAGESZ) } as usize - 1);
        let mut sealed =
            self.segments.iter().filter(|segment| segment.p_type == libc::PT_GNU_RELRO);
        let is_writable = segment.p_flags & libc::PF_W != 0
            && !sealed.any(|segment| {
                let Range { start, end } = self.extent(segment);
                (page(start)..page(end)).contains(&first)
            });
        let usual =
            if segment.p_flags & libc::PF_X == 0 { PROT_READ } else { PROT_READ | PROT_EXEC };
        // SAFETY: the pages are the object's, and keep all the access that they had.
        let protect = |access| unsafe {
            is_writable
                || libc::mprotect(page(first) as *mut _, last + 8 - page(first), access) == 0
        };
        let is_open = protect(usual | PROT_WRITE);
        if is_open {
            for &(address, value) in words {
                // SAFETY: it is aligned and writable. Another thread may call through it meanwhile.
                unsafe { AtomicUsize::from_ptr(address as *mut usize) }.store(value, SeqCst);
            }
            protect(usual);
        }
        is_open
    }

    /// A value of its dynamic section.
    pub fn entry(self, tag: usize) -> Option<usize> {
        let segment = self.segments.iter().find(|segment| segment.p_type == libc::PT_DYNAMIC)?;
        let first = self.base.wrapping_add(segment.p_vaddr as usize) as *const [usize; 2];
        // SAFETY: the segment is mapped.
        let entries = unsafe { from_raw_parts(first, segment.p_memsz as usize / 16) };
        entries.iter().take_while(|entry| entry[0] != 0).find(|entry| entry[0] == tag).map(|e| e[1])
    }

    /// The loader has added the base already, unless the section is read-only.
    pub fn table<T>(self, tag: usize) -> Option<*const T> {
        self.entry(tag).map(|at| if at < self.base { at + self.base } else { at } as *const T)
    }

    /// The buckets of its GNU hash table, and the chains by a symbol's index.
    fn hashes(self) -> Option<(&'static [u32], *const u32)> {
        let table = self.table::<u32>(GNU_HASH)?;
        // SAFETY: the layout that the loader relies on too.
        unsafe {
            let [count, first, filter, _] = table.cast::<[u32; 4]>().read().map(|n| n as usize);
            let buckets = from_raw_parts(table.add(4 + 2 * filter), count);
            (count > 0).then(|| (buckets, buckets.as_ptr_range().end.wrapping_sub(first)))
        }
    }

    /// The index after the chain that begins at `first`.
    fn chain_end(chains: *const u32, first: usize) -> usize {
        let mut index = first;
        // SAFETY: a chain's last hash is odd.
        while first != 0 && unsafe { chains.wrapping_add(index).read() } & 1 == 0 {
            index += 1;
        }
        index + 1
    }

    /// The indexes of its symbols end here.
    pub fn symbol_count(self) -> usize {
        match self.hashes() {
            Some((buckets, chains)) => {
                Self::chain_end(chains, buckets.iter().copied().max().unwrap_or(0) as usize)
            }
            // SAFETY: the older table begins with two counts.
            None => self.table::<u32>(HASH).map_or(0, |table| unsafe { *table.add(1) as usize }),
        }
    }

    /// Its relocations of data and of calls, each an offset, a type below a symbol's index, and an addend.
    pub fn relocations(self) -> impl Iterator<Item = &'static [usize; 3]> {
        RELOCATIONS.into_iter().flat_map(move |(table, size)| {
            let found = self.table(table).zip(self.entry(size));
            // SAFETY: the loader has read the same table.
            found.map_or(&[][..], |(first, bytes)| unsafe { from_raw_parts(first, bytes / 24) })
        })
    }

    pub fn symbols(self) -> Option<Symbols> {
        Some(Symbols { first: self.table(SYMBOLS)?, names: self.table(STRINGS)? })
    }

    /// Where its own definition of a symbol is.
    pub fn find(self, name: &[u8]) -> Option<usize> {
        let step = |hash: u32, &byte: &u8| hash.wrapping_mul(33).wrapping_add(byte.into());
        let candidates = match self.hashes() {
            Some((buckets, chains)) => {
                let first = buckets[name.iter().fold(5381, step) as usize % buckets.len()] as usize;
                first..Self::chain_end(chains, first)
            }
            None => 0..self.symbol_count(),
        };
        let symbols = self.symbols()?;
        // SAFETY: the indexes are from its own tables.
        let mut found = candidates.map(|index| unsafe { symbols.get(index) });
        let (symbol, _) = found.find(|(symbol, own)| symbol.st_shndx != 0 && *own == name)?;
        Some(self.base.wrapping_add(symbol.st_value as usize))
    }
}

#[derive(Clone, Copy)]
pub struct Symbols {
    pub first: *const Elf64_Sym,
    names: *const libc::c_char,
}

impl Symbols {
    /// # Safety
    /// The index is that of a symbol.
    pub unsafe fn get(self, index: usize) -> (Elf64_Sym, &'static [u8]) {
        // SAFETY: the caller's promise.
        unsafe {
            let symbol = self.first.add(index).read();
            (symbol, CStr::from_ptr(self.names.add(symbol.st_name as usize)).to_bytes())
        }
    }
}
