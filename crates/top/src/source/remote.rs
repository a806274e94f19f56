//! Follows many hosts, each on its own thread, so that a dead one holds up no other.

use std::collections::HashMap;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, setrlimit};

use super::received::{self, LONGEST_LINE};
use super::{Feed, Launcher, Report, Source};
use crate::units::now_unix_ns;

/// A host is marked when its first sample takes this long, or a later one is this late.
const FIRST_PATIENCE: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(3);
/// After this much more, the connection is made anew.
const GIVE_UP: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// The running connections by host; `None` once no more may start.
type Children = Arc<Mutex<Option<HashMap<String, Child>>>>;

pub struct Remote {
    hosts: Vec<String>,
    launcher: Launcher,
    children: Children,
}

impl Remote {
    pub fn new(hosts: Vec<String>, launcher: Launcher) -> Self {
        Self { hosts, launcher, children: Arc::new(Mutex::new(Some(HashMap::new()))) }
    }
}

impl Source for Remote {
    fn hosts(&self) -> Vec<String> {
        self.hosts.clone()
    }

    fn start(&mut self, feed: Feed) {
        // Each host takes two pipes, and a file when it is recorded.
        let files = getrlimit(Resource::Nofile);
        _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
        for host in self.hosts.clone() {
            let (launcher, children) = (self.launcher.clone(), Arc::clone(&self.children));
            let link = Link { host, launcher, children, feed: feed.clone() };
            thread::spawn(move || link.keep_up());
        }
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        end(self.children.lock().take().into_iter().flat_map(HashMap::into_values).collect());
    }
}

/// SIGTERM first, on which `srun` cancels its step.
fn end(mut children: Vec<Child>) {
    children.iter().for_each(|child| _ = kill_process(Pid::from_child(child), Signal::TERM));
    let deadline = Instant::now() + Duration::from_secs(1);
    for child in &mut children {
        while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        _ = child.kill();
        _ = child.wait();
    }
}

struct Link {
    host: String,
    launcher: Launcher,
    children: Children,
    feed: Feed,
}

impl Link {
    fn keep_up(self) {
        let mut pause = Duration::from_secs(1);
        loop {
            let began = Instant::now();
            let Some(reason) = self.follow() else { return };
            let child = self.children.lock().as_mut().and_then(|all| all.remove(&self.host));
            end(child.into_iter().collect());
            // Logins that fail again and again get an account locked.
            let is_refusal = ["denied", "Host key", "uthentication"].map(|s| reason.contains(s));
            if !self.mark(reason) || is_refusal.contains(&true) {
                return;
            }
            pause = if began.elapsed() > GIVE_UP { PATIENCE } else { LONGEST_PAUSE.min(2 * pause) };
            thread::sleep(pause);
        }
    }

    fn mark(&self, reason: String) -> bool {
        self.feed.report(Report::unreachable(&self.host, now_unix_ns(), reason))
    }

    /// Passes on the samples of one connection. Returns why it ended, or `None` if we are ending.
    fn follow(&self) -> Option<String> {
        let mut command = self.launcher.command(&self.host);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (out, err) = {
            let mut children = self.children.lock();
            let children = children.as_mut()?;
            let mut child = match command.spawn() {
                Ok(child) => child,
                Err(error) => {
                    return Some(format!(
                        "cannot run {}: {error}",
                        command.get_program().display()
                    ));
                }
            };
            let pipes = (child.stdout.take()?, child.stderr.take()?);
            children.insert(self.host.clone(), child);
            pipes
        };
        let (mut pending, mut said, mut piece) = (Vec::new(), Vec::new(), vec![0; 1 << 16]);
        let (mut heard, mut patience) = (Instant::now(), FIRST_PATIENCE);
        let (mut is_marked, mut is_saying) = (false, true);
        loop {
            if heard.elapsed() >= patience {
                let reason = format!("no answer for {} s", patience.as_secs());
                if is_marked {
                    return Some(reason);
                }
                self.mark(reason).then_some(())?;
                (is_marked, patience) = (true, patience + GIVE_UP);
            }
            let mut pipes = [PollFd::new(&out, PollFlags::IN), PollFd::new(&err, PollFlags::IN)];
            let left = patience.saturating_sub(heard.elapsed()).try_into().ok();
            _ = poll(&mut pipes[..1 + usize::from(is_saying)], left.as_ref());
            let [has_output, has_said] = pipes.map(|pipe| !pipe.revents().is_empty());
            if has_said {
                let count = rustix::io::read(&err, &mut piece[..]).unwrap_or(0);
                said.extend(&piece[..count]);
                said.drain(..said.len().saturating_sub(2048));
                is_saying = count > 0;
            }
            if !has_output {
                continue;
            }
            let count = rustix::io::read(&out, &mut piece[..]).unwrap_or(0);
            if count == 0 {
                return Some(last_words(said, is_saying.then_some(&err)));
            }
            for part in piece[..count].split_inclusive(|&byte| byte == b'\n') {
                pending.extend(part);
                if pending.len() > LONGEST_LINE {
                    return Some("it sent a line of more than 4 MiB".into());
                } else if !part.ends_with(b"\n") {
                    continue;
                }
                match received::sample(&pending, &self.host) {
                    Some(Ok(sample)) => {
                        self.feed.report(Report::of(sample)).then_some(())?;
                        // A host that floods us is slowed down to a few times the rate we asked.
                        thread::sleep((self.launcher.interval / 8).min(Duration::from_millis(100)));
                        (heard, is_marked) = (Instant::now(), false);
                        patience = self.launcher.interval + PATIENCE;
                        said.clear();
                    }
                    Some(Err(reason)) => return Some(reason),
                    None => {}
                }
                pending.clear();
            }
        }
    }
}

/// The last line of standard error that says something, which may still be on its way.
fn last_words(mut said: Vec<u8>, pipe: Option<&std::process::ChildStderr>) -> String {
    let (mut piece, wait) = ([0; 2048], Duration::from_millis(200).try_into().ok());
    while let Some(pipe) = pipe
        && said.len() < 1 << 16
        && poll(&mut [PollFd::new(pipe, PollFlags::IN)], wait.as_ref()) == Ok(1)
        && let Ok(count @ 1..) = rustix::io::read(pipe, &mut piece)
    {
        said.extend(&piece[..count]);
    }
    let text = String::from_utf8_lossy(&said);
    let is_cause = |line: &&str| {
        !line.is_empty() && !line.starts_with("help:") && !line.contains("Exited with exit code")
    };
    let line = text.lines().map(str::trim).rfind(is_cause).unwrap_or("the connection ended");
    received::clipped(line.into(), 300)
}
