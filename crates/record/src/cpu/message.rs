//! What the kernel or the probe's timers tell about the program's threads.

use crate::elf::Text;

pub struct Message {
    /// Of the monotonic clock.
    pub time_ns: u64,
    pub pid: u32,
    pub tid: u32,
    pub body: Body,
}

pub enum Body {
    Sample(Snapshot),
    Switch {
        cpu: u32,
        is_in: bool,
    },
    Map(Mapping),
    Name {
        name: Vec<u8>,
        is_exec: bool,
        cpu: u32,
    },
    /// Of a thread or a process.
    Fork {
        parent: u32,
    },
    Exit {
        cpu: u32,
    },
    Lost(u64),
}

#[derive(Default)]
pub struct Snapshot {
    /// The instruction, the stack, the frame, and the link register if there is one.
    pub registers: Option<[u64; 4]>,
    /// From the stack pointer up.
    pub stack: Vec<u8>,
    pub is_in_kernel: bool,
    /// Timers know none.
    pub cpu: Option<u32>,
    /// Only from timers, which tell of no `exec` and no mapping.
    pub image: Option<u32>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Mapping {
    pub start: u64,
    pub end: u64,
    pub offset: u64,
    pub inode: u64,
    pub path: Text,
}

const LOST: u32 = 2;
const COMM: u32 = 3;
const EXIT: u32 = 4;
const FORK: u32 = 7;
const SAMPLE: u32 = 9;
const MMAP2: u32 = 10;
const SWITCH: u32 = 14;
const IN_KERNEL: u16 = 1;
/// Of a switch: out. Of a name: from `exec`.
const MISC_FLAG: u16 = 1 << 13;
const ABI_64: u64 = 2;
/// Ids, time and CPU. They begin a sample, and end any other record.
const IDENTITY_LEN: usize = 24;

struct Fields<'a>(&'a [u8]);

impl Fields<'_> {
    fn word(&mut self) -> Option<u64> {
        Some(u64::from_ne_bytes(self.0.split_off(..8)?.try_into().ok()?))
    }

    fn pair(&mut self) -> Option<(u32, u32)> {
        self.word().map(|word| (word as u32, (word >> 32) as u32))
    }

    fn text(&self) -> Option<&[u8]> {
        self.0.split(|&byte| byte == 0).next()
    }

    fn snapshot(&mut self) -> Option<([u64; 4], Vec<u8>)> {
        (self.word()? == ABI_64).then_some(())?;
        // They come in the order of the kernel's numbers.
        let registers = if cfg!(target_arch = "x86_64") {
            let [frame, stack, instruction] = [self.word()?, self.word()?, self.word()?];
            [instruction, stack, frame, 0]
        } else {
            let [frame, link, stack] = [self.word()?, self.word()?, self.word()?];
            [self.word()?, stack, frame, link]
        };
        let room = self.word()? as usize;
        let stack = self.0.split_off(..room)?;
        Some((registers, stack.get(..self.word().unwrap_or(0) as usize)?.into()))
    }
}

impl Message {
    /// A record of `perf_event`, as [`super::perf`] asks for them. `None` for other types.
    pub fn parse(record: &[u8]) -> Option<Self> {
        let mut fields = Fields(record);
        let (kind, misc) = fields.pair().map(|(kind, rest)| (kind, rest as u16))?;
        let mut identity = Fields(match kind {
            SAMPLE => fields.0.split_off(..IDENTITY_LEN)?,
            _ => fields.0.split_off(fields.0.len().checked_sub(IDENTITY_LEN)?..)?,
        });
        let ((mut pid, mut tid), time_ns, (cpu, _)) =
            (identity.pair()?, identity.word()?, identity.pair()?);
        let body = match kind {
            SAMPLE => {
                let (registers, stack) = fields.snapshot().unzip();
                Body::Sample(Snapshot {
                    registers,
                    stack: stack.unwrap_or_default(),
                    is_in_kernel: misc & 7 == IN_KERNEL,
                    cpu: Some(cpu),
                    image: None,
                })
            }
            SWITCH => Body::Switch { cpu, is_in: misc & MISC_FLAG == 0 },
            MMAP2 => {
                let [_ids, start, len, offset, _device, inode, _generation, _flags] =
                    [(); 8].map(|()| fields.word().unwrap_or(0));
                let (end, path) = (start.checked_add(len)?, fields.text()?.into());
                Body::Map(Mapping { start, end, offset, inode, path })
            }
            COMM => {
                (pid, tid) = fields.pair()?;
                Body::Name { name: fields.text()?.into(), is_exec: misc & MISC_FLAG != 0, cpu }
            }
            FORK | EXIT => {
                let parent;
                ((pid, parent), (tid, _)) = (fields.pair()?, fields.pair()?);
                if kind == FORK { Body::Fork { parent } } else { Body::Exit { cpu } }
            }
            LOST => Body::Lost(fields.word().and_then(|_id| fields.word())?),
            _ => return None,
        };
        Some(Self { time_ns, pid, tid, body })
    }

    pub fn byte_len(&self) -> usize {
        size_of::<Self>()
            + if let Body::Sample(sample) = &self.body { sample.stack.len() } else { 0 }
    }
}
