//! The functions and the unwind tables of a program or library.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::sync::Arc;

use framehop::{ExplicitModuleSectionInfo, MayAllocateDuringUnwind, Unwinder as _};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{Endianness, ReadCache, elf};
use rustc_hash::FxHashMap;

type Header = elf::FileHeader64<Endianness>;
/// It works on the file's own addresses, and so serves every process.
pub type Unwinder = framehop::UnwinderNative<Vec<u8>, MayAllocateDuringUnwind>;
pub type Text = Arc<[u8]>;

/// Of one section.
const MAX_BYTES: u64 = 1 << 30;
const MAX_NAME_LEN: usize = 64 << 10;

#[derive(Clone, Copy)]
struct Function {
    start: u64,
    len: u32,
    /// Within the names.
    name_offset: u32,
}

/// Names stay on disk until they are needed: a large library has 100 MB of them.
struct Symbols {
    file: File,
    names_offset: u64,
    functions: Vec<Function>,
    /// Whether they include the local ones.
    are_complete: bool,
}

/// A part of the file that is loaded.
struct Segment {
    offset: u64,
    len: u64,
    address: u64,
}

pub struct Elf {
    segments: Vec<Segment>,
    symbols: Option<Symbols>,
    /// Of all functions with unwind tables, in order.
    starts: Vec<u64>,
    file_name: String,
    names: FxHashMap<u64, Text>,
    pub unwinder: Unwinder,
}

/// The sections of a file, which is read and not mapped, as another node may shorten it.
pub struct Sections<'a> {
    file: &'a File,
    endian: Endianness,
    table: SectionTable<'a, Header, &'a ReadCache<&'a File>>,
}

impl<'a> Sections<'a> {
    pub fn of(file: &'a File, cache: &'a ReadCache<&'a File>) -> Option<Self> {
        let header = Header::parse(cache).ok()?;
        let endian = header.endian().ok()?;
        Some(Self { file, endian, table: header.sections(endian, cache).ok()? })
    }

    /// Its address and its bytes.
    pub fn read(&self, name: &str) -> Option<(u64, Vec<u8>)> {
        let (_, section) = self.table.section_by_name(self.endian, name.as_bytes())?;
        let (offset, len) = section.file_range(self.endian)?;
        let mut bytes = vec![0; (len <= MAX_BYTES).then_some(len)? as usize];
        self.file.read_exact_at(&mut bytes, offset).ok()?;
        Some((section.sh_addr(self.endian), bytes))
    }

    fn symbols(&self) -> Option<Symbols> {
        let endian = self.endian;
        let of_type = |wanted| self.table.iter().find(|section| section.sh_type(endian) == wanted);
        let section = of_type(elf::SHT_SYMTAB).or_else(|| of_type(elf::SHT_DYNSYM))?;
        let names = self.table.section(section.link(endian)).ok()?;
        let cache = ReadCache::new(self.file);
        let all: &[elf::Sym64<Endianness>] = section.data_as_array(endian, &cache).ok()?;
        let is_function = |symbol: &&elf::Sym64<_>| {
            [elf::STT_FUNC, elf::STT_GNU_IFUNC].contains(&symbol.st_type())
                && !symbol.is_undefined(endian)
        };
        let mut all: Vec<_> = all.iter().filter(is_function).collect();
        // Of several names for one function, the exported one is the best known.
        all.sort_by_key(|symbol| (symbol.st_value(endian), symbol.is_local(), !symbol.is_weak()));
        all.dedup_by_key(|symbol| symbol.st_value(endian));
        let function = |symbol: &&elf::Sym64<_>| Function {
            start: symbol.st_value(endian),
            len: symbol.st_size(endian).max(1) as u32,
            name_offset: symbol.st_name(endian),
        };
        Some(Symbols {
            file: self.file.try_clone().ok()?,
            names_offset: names.sh_offset(endian),
            functions: all.iter().map(function).collect(),
            are_complete: section.sh_type(endian) == elf::SHT_SYMTAB,
        })
    }

    /// Where distributions install what they strip.
    pub fn debug_file(&self) -> Option<File> {
        let (_, note) = self.read(".note.gnu.build-id")?;
        let (first, rest) = note.get(16..)?.split_first()?;
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        File::open(format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug")).ok()
    }
}

/// The process may be in a container.
pub fn open_as_seen_by(pid: u32, path: &[u8]) -> Option<File> {
    [&[format!("/proc/{pid}/root").as_bytes(), path].concat(), path].into_iter().find_map(|path| {
        let path = std::path::Path::new(OsStr::from_bytes(path));
        // Opening a device can have effects.
        (path.is_absolute() && path.is_file()).then_some(())?;
        File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path).ok()
    })
}

/// From the search table of `.eh_frame_hdr`, in the one encoding that linkers write.
fn function_starts(address: u64, index: &[u8]) -> Vec<u64> {
    let table = index.get(12..).filter(|_| index[..4] == [1, 0x1b, 0x03, 0x3b]);
    let offsets = table.unwrap_or_default().as_chunks().0.iter().step_by(2);
    offsets.map(|&offset| address.wrapping_add_signed(i32::from_ne_bytes(offset).into())).collect()
}

impl Elf {
    pub fn read(file: &File, path: &[u8]) -> Option<Self> {
        let cache = ReadCache::new(file);
        let sections = Sections::of(file, &cache)?;
        let endian = sections.endian;
        let segments = Header::parse(&cache).ok()?.program_headers(endian, &cache).ok()?.iter();
        let segments: Vec<_> = (segments.filter(|segment| segment.p_type(endian) == elf::PT_LOAD))
            .map(|segment| Segment {
                offset: segment.p_offset(endian),
                len: segment.p_filesz(endian),
                address: segment.p_vaddr(endian),
            })
            .collect();

        let own = sections.symbols();
        let is_stripped = own.as_ref().is_none_or(|symbols| !symbols.are_complete);
        let separate = is_stripped.then(|| sections.debug_file()).flatten();
        let symbols = separate
            .and_then(|file| Sections::of(&file, &ReadCache::new(&file))?.symbols())
            .or(own);

        let (mut frames, index) = (sections.read(".eh_frame"), sections.read(".eh_frame_hdr"));
        if let Some((_, bytes)) = frames.as_mut().filter(|_| cfg!(target_arch = "aarch64")) {
            crate::signing::blank_out(bytes);
        }
        let range = |(at, bytes): &(u64, Vec<u8>)| *at..at.saturating_add(bytes.len() as u64);
        let starts = index.as_ref().map(|(address, bytes)| function_starts(*address, bytes));
        let base = segments.first()?.address;
        let tables = ExplicitModuleSectionInfo {
            base_svma: base,
            eh_frame_svma: frames.as_ref().map(range),
            eh_frame_hdr_svma: index.as_ref().map(range),
            eh_frame: frames.map(|(_, bytes)| bytes),
            eh_frame_hdr: index.map(|(_, bytes)| bytes),
            ..Default::default()
        };
        let mut unwinder = Unwinder::new();
        unwinder.add_module(framehop::Module::new(String::new(), base..u64::MAX, base, tables));
        let file_name = String::from_utf8_lossy(path.rsplit(|&byte| byte == b'/').next()?).into();
        let (starts, names) = (starts.unwrap_or_default(), FxHashMap::default());
        Some(Self { segments, symbols, starts, file_name, names, unwinder })
    }

    /// The kernel's own library, which is the same in our process.
    pub fn vdso() -> Option<Self> {
        let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
        let line = maps.lines().find(|line| line.ends_with("[vdso]"))?;
        let mut numbers = line.split(['-', ' ']).map(|text| u64::from_str_radix(text, 16).ok());
        let (start, end) = (numbers.next()??, numbers.next()??);
        let mut bytes = vec![0; (end - start) as usize];
        File::open("/proc/self/mem").ok()?.read_exact_at(&mut bytes, start).ok()?;
        let flags = rustix::fs::MemfdFlags::CLOEXEC;
        let mut file = File::from(rustix::fs::memfd_create("vdso", flags).ok()?);
        file.write_all(&bytes).ok()?;
        Self::read(&file, b"[vdso]")
    }

    pub fn address_at(&self, offset: u64) -> Option<u64> {
        let holds = |segment: &&Segment| offset.wrapping_sub(segment.offset) < segment.len;
        let segment = self.segments.iter().find(holds)?;
        Some(segment.address.wrapping_add(offset - segment.offset))
    }

    /// A function without a symbol is named after its file and its start.
    pub fn function_at(&mut self, address: u64) -> Text {
        let named = self.symbols.as_ref().and_then(|symbols| {
            let after = symbols.functions.partition_point(|function| function.start <= address);
            let function = symbols.functions[after.checked_sub(1)?];
            (address - function.start < function.len.into()).then_some((symbols, function))
        });
        let unnamed = || self.starts[..self.starts.partition_point(|&at| at <= address)].last();
        let start = named.map(|(_, function)| function.start).or_else(|| unnamed().copied());
        let start = start.unwrap_or(address);
        let name = || {
            let name = named.and_then(|(symbols, function)| symbols.name(function));
            name.unwrap_or_else(|| format!("{}+{start:#x}", self.file_name).into_bytes()).into()
        };
        self.names.entry(start).or_insert_with(name).clone()
    }
}

impl Symbols {
    fn name(&self, function: Function) -> Option<Vec<u8>> {
        let offset = self.names_offset.checked_add(function.name_offset.into())?;
        [256, MAX_NAME_LEN].into_iter().find_map(|room| {
            let mut bytes = vec![0; room];
            let len = self.file.read_at(&mut bytes, offset).ok()?;
            // After `@` comes the symbol's version.
            bytes.truncate(bytes[..len].iter().position(|byte| b"\0@".contains(byte))?);
            Some(bytes).filter(|name| !name.is_empty())
        })
    }
}
