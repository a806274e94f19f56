//! Runs a program in a pseudo-terminal, and watches what it draws.

use std::fs::File;
use std::io::Read;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

pub const SIZE: Winsize = Winsize { ws_col: 200, ws_row: 50, ws_xpixel: 0, ws_ypixel: 0 };

/// Ends with its owner.
pub struct Owned(pub Child);

impl Drop for Owned {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Running {
    pub child: Owned,
    first_screen: Receiver<Duration>,
}

impl Running {
    /// The first screen is there once each of `words` has been drawn.
    pub fn start(program: &Command, words: &'static [&str]) -> Result<Self> {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let ours = openpt(flags)?;
        unlockpt(&ours)?;
        tcsetwinsize(&ours, SIZE)?;
        let theirs = File::from(ioctl_tiocgptpeer(&ours, flags)?);
        let mut command = Command::new("setsid");
        command.arg("--ctty").arg(program.get_program()).args(program.get_args());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.envs([("TERM", "xterm-256color"), ("LANG", "C.UTF-8")]);
        command.envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.stdin(theirs.try_clone()?).stdout(theirs.try_clone()?).stderr(theirs);

        let (sender, first_screen) = mpsc::channel();
        let began = Instant::now();
        thread::spawn(move || {
            let (mut screen, mut drawn, mut piece) = (File::from(ours), Vec::new(), [0; 1 << 16]);
            while let Ok(count @ 1..) = screen.read(&mut piece) {
                drawn.extend(&piece[..count]);
                let text = String::from_utf8_lossy(&drawn);
                if words.iter().all(|word| text.contains(word)) {
                    _ = sender.send(began.elapsed());
                    break;
                }
            }
            _ = std::io::copy(&mut screen, &mut std::io::sink());
        });
        Ok(Self { child: Owned(command.spawn().context("cannot run setsid")?), first_screen })
    }

    pub fn first_screen(&self) -> Result<Duration> {
        let time = self.first_screen.recv_timeout(Duration::from_secs(30));
        time.context("the program did not draw the devices and their processes")
    }

    pub fn resident_mib(&self) -> Option<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.0.id())).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
        Some(line.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
    }
}
