//! A small process that cleans up after this one if that is killed.
//!
//! When one process of a job dies, launchers kill the others with a signal that cannot be caught.
//! The janitor is in a process group of its own, is told what to remove, and does so when the pipe
//! from its parent closes. Without one, the notes here do nothing.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, BufRead, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

const PATH: u8 = b'p';
const GROUP: u8 = b'g';
const NO_GROUP: u8 = b'n';
const WORDS: u8 = b'w';

static JANITOR: Mutex<Option<Child>> = Mutex::new(None);

/// `command` must call [`serve`].
pub fn start(mut command: Command) -> io::Result<()> {
    command.stdin(Stdio::piped()).stdout(Stdio::null()).process_group(0);
    *JANITOR.lock() = Some(command.spawn()?);
    Ok(())
}

fn note(kind: u8, bytes: &[u8]) {
    if let Some(pipe) = JANITOR.lock().as_mut().and_then(|child| child.stdin.as_mut()) {
        _ = pipe.write_all(&[&[kind], bytes, b"\0"].concat());
    }
}

/// A temporary file or folder. Its name must be a random one, as it is never taken back.
pub fn remove_later(path: &Path) {
    if JANITOR.lock().is_some()
        && let Ok(path) = std::path::absolute(path)
    {
        note(PATH, path.as_os_str().as_bytes());
    }
}

/// What it prints if this process is killed.
pub fn set_last_words(text: &str) {
    note(WORDS, text.as_bytes());
}

/// A child that leads a process group, which is killed with this process until this is dropped.
pub struct Group(String);

impl Group {
    pub fn of(child: &Child) -> Self {
        let id = child.id().to_string();
        note(GROUP, id.as_bytes());
        Self(id)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        note(NO_GROUP, self.0.as_bytes());
    }
}

/// Lets it go, and waits for that.
pub fn dismiss() {
    set_last_words("");
    if let Some(mut child) = JANITOR.lock().take() {
        _ = child.wait();
    }
}

/// The janitor's own life.
pub fn serve() {
    // Slurm signals every process of a step.
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        _ = signal_hook::flag::register(signal, Default::default());
    }
    let (mut paths, mut groups, mut words) = (Vec::new(), BTreeSet::new(), Vec::new());
    let (mut pipe, mut line) = (io::stdin().lock(), Vec::new());
    // A note that was cut short lacks its NUL, and could name the folder above.
    while pipe.read_until(0, &mut line).is_ok()
        && let [kind, text @ .., 0] = &std::mem::take(&mut line)[..]
    {
        match *kind {
            PATH => paths.push(text.to_vec()),
            GROUP => _ = groups.insert(text.to_vec()),
            NO_GROUP => _ = groups.remove(text),
            _ => words = text.to_vec(),
        }
    }
    _ = io::stderr().write_all(&words);
    let pid = |text: &Vec<u8>| Pid::from_raw(str::from_utf8(text).ok()?.parse().ok()?);
    groups.iter().filter_map(pid).for_each(|group| _ = kill_process_group(group, Signal::KILL));
    for path in paths.iter().map(|bytes| OsStr::from_bytes(bytes)) {
        _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
    }
}
