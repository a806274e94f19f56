//! `/proc/PID/stat`.

use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use super::Host;

pub struct Stat {
    /// Padded with zeros.
    pub name: [u8; 16],
    pub cpu_ticks: u64,
    pub start_ticks: u64,
    pub resident_pages: u64,
}

impl Stat {
    pub fn parse(text: &[u8]) -> Option<Self> {
        // The name may hold spaces and brackets.
        let open = text.iter().position(|&byte| byte == b'(')?;
        let close = text.iter().rposition(|&byte| byte == b')')?;
        let mut name = [0; 16];
        name.iter_mut().zip(text.get(open + 1..close)?).for_each(|(to, from)| *to = *from);
        let mut fields = text.get(close + 2..)?.split(|&byte| byte == b' ');
        let mut after = |skipped| str::from_utf8(fields.nth(skipped)?).ok()?.parse::<u64>().ok();
        // Fields 14, 15, 22 and 24 of proc_pid_stat(5).
        let (user, system, start_ticks, resident_pages) =
            (after(11)?, after(0)?, after(6)?, after(1)?);
        Some(Self { name, cpu_ticks: user.wrapping_add(system), start_ticks, resident_pages })
    }

    pub fn name(&self) -> String {
        String::from_utf8_lossy(&self.name).trim_end_matches('\0').into()
    }
}

pub enum StatFile {
    /// Reading it again costs half as much as opening it again.
    Open(File),
    /// When descriptors run short.
    Closed(PathBuf),
}

impl StatFile {
    pub fn open(host: &Host, pid: u32) -> Option<Self> {
        let path = host.process(pid).join("stat");
        let file = File::open(&path).ok()?;
        let may_stay = (file.as_raw_fd() as u64) < host.max_open_files / 2;
        Some(if may_stay { Self::Open(file) } else { Self::Closed(path) })
    }

    pub fn read(&self) -> Option<Stat> {
        let mut text = [0; 1024];
        let len = match self {
            Self::Open(file) => file.read_at(&mut text, 0),
            Self::Closed(path) => File::open(path).and_then(|file| file.read_at(&mut text, 0)),
        };
        Stat::parse(&text[..len.ok()?])
    }
}
