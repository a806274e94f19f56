//! Finds the ranks that will compare clocks, through the recording's folder.
//!
//! MPI cannot tell: a collective would wait forever for a rank that is not recorded, and a message
//! might reach that rank's own wildcard. So the first rank makes a folder with a new name, the
//! others sign in there, and it picks one for each host. Its choice holds only if it is the first to
//! make the link `verdict`; a rank that tires of waiting makes that link itself, and nobody goes.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::ops::RangeInclusive;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use wakeline_probe::{monotonic_ns, setting};

/// A link to the first rank's folder.
const SIGNPOST: &str = ".clocks";
/// How long the first rank waits for the next to sign in.
const PATIENCE: Duration = Duration::from_millis(500);
const PAUSE: Duration = Duration::from_micros(500);

pub struct Meeting {
    recording: &'static Path,
    rank: i32,
    chosen: Vec<RangeInclusive<i32>>,
    /// Of the first rank.
    own_folder: Option<PathBuf>,
}

fn host() -> String {
    let mut name = [0u8; 65];
    // SAFETY: the length is the buffer's.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    name.iter().take_while(|&&byte| byte != 0).map(|byte| format!("{byte:02x}")).collect()
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}

impl Meeting {
    /// Before `MPI_Init`, which the others leave only after the first rank has entered it. `None`
    /// if one recorder has all ranks, and so one clock.
    pub fn announce() -> Option<Self> {
        let (rank, recording) = (setting("rank")?.parse().ok()?, Path::new(setting("output")?));
        let range = |text: &str| {
            let (first, last) = text.split_once('-')?;
            Some(first.parse().ok()?..=last.parse().unwrap_or(i32::MAX))
        };
        let chosen: Vec<_> =
            setting("ranks").unwrap_or("0-").split(',').filter_map(range).collect();
        chosen.iter().find(|ranks| ranks.contains(&rank))?;
        let mut meeting = Self { recording, rank, chosen, own_folder: None };
        if meeting.chosen.iter().all(|ranks| rank <= *ranks.start()) {
            let name = format!("{SIGNPOST}-{}-{}", std::process::id(), monotonic_ns());
            fs::create_dir(recording.join(&name)).ok()?;
            meeting.own_folder = Some(recording.join(&name));
            _ = fs::remove_file(recording.join(SIGNPOST));
            symlink(name, recording.join(SIGNPOST)).ok()?;
        }
        Some(meeting)
    }

    /// The ranks that go, the first rank first. If this one is among them, so are all of them sure.
    pub fn attend(&self, rank: i32, size: i32) -> Option<Vec<i32>> {
        (rank == self.rank && size > 1).then_some(())?;
        match &self.own_folder {
            Some(folder) => self.lead(folder, size),
            None => self.follow(size),
        }
    }

    fn lead(&self, folder: &Path, size: i32) -> Option<Vec<i32>> {
        // Each recorder has made its file before it started its rank.
        let recorders = names_in(self.recording).filter(|name| !name.starts_with('.')).count();
        let chosen = (0..size).filter(|rank| self.chosen.iter().any(|ranks| ranks.contains(rank)));
        let expected = recorders.min(chosen.count()).saturating_sub(1);
        let (mut present, mut since) = (Vec::new(), Instant::now());
        while present.len() < expected && since.elapsed() < PATIENCE {
            std::thread::sleep(PAUSE);
            let now: Vec<_> = names_in(folder).collect();
            since = if now.len() > present.len() { Instant::now() } else { since };
            present = now;
        }
        let mut by_host = BTreeMap::from([(host(), self.rank)]);
        for (rank, host) in
            present.iter().filter_map(|name| name.split_once(&format!("-of-{size}-")))
        {
            let rank = rank.parse().ok().filter(|rank| (self.rank + 1..size).contains(rank))?;
            by_host
                .entry(host.into())
                .and_modify(|first| *first = rank.min(*first))
                .or_insert(rank);
        }
        let mut ranks: Vec<_> = by_host.into_values().collect();
        ranks.sort_unstable();
        (ranks.len() > 1).then_some(())?;
        let list: String = ranks.iter().map(|rank| format!("{rank} ")).collect();
        fs::write(folder.join("ranks"), list).ok()?;
        // NFS can report a link as failed that it has made, so only reading it tells.
        _ = symlink("ranks", folder.join("verdict"));
        Self::verdict(folder)
    }

    fn follow(&self, size: i32) -> Option<Vec<i32>> {
        let folder = self.recording.join(fs::read_link(self.recording.join(SIGNPOST)).ok()?);
        // It may have been made, whatever the answer is.
        _ = fs::File::create(folder.join(format!("{}-of-{size}-{}", self.rank, host())));
        let (verdict, start) = (folder.join("verdict"), Instant::now());
        let longest = 10 * PATIENCE + Duration::from_millis(size as u64);
        while folder.exists() && verdict.symlink_metadata().is_err() && start.elapsed() < longest {
            std::thread::sleep(PAUSE.max(start.elapsed() / 8));
        }
        match symlink("nobody", verdict) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Self::verdict(&folder),
            _ => None,
        }
    }

    fn verdict(folder: &Path) -> Option<Vec<i32>> {
        let list = fs::read_to_string(folder.join("verdict")).ok()?;
        list.split_whitespace().map(|rank| rank.parse().ok()).collect()
    }
}

/// The first rank keeps the meeting until all that go have answered it.
impl Drop for Meeting {
    fn drop(&mut self) {
        if let Some(folder) = &self.own_folder {
            _ = fs::remove_file(self.recording.join(SIGNPOST));
            // Under another name, it gets no further entries while it is emptied.
            let closed = folder.with_extension("closed");
            _ = fs::remove_dir_all(if fs::rename(folder, &closed).is_ok() {
                &closed
            } else {
                folder
            });
        }
    }
}
