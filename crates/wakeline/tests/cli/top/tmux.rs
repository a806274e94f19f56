//! A shell with job control, in a tmux server of the test's own.

use std::path::PathBuf;
use std::process::Command;

use super::{Rig, until};

pub struct Tmux {
    socket: PathBuf,
}

impl Tmux {
    pub fn start(rig: &Rig, (width, height): (u16, u16)) -> Self {
        let like = rig.command("");
        _ = std::os::unix::fs::symlink(like.get_program(), rig.sandbox.path("../bin/wakeline"));
        let socket = (0..).map(|n| rig.sandbox.path(&format!("../tmux{n}"))).find(|p| !p.exists());
        let tmux = Self { socket: socket.unwrap() };
        let mut shell = vec!["/usr/bin/env".into(), "-i".into()];
        let variables = like.get_envs().filter_map(|(name, value)| Some((name, value?)));
        shell.extend(
            variables.map(|(name, value)| format!("{}={}", name.display(), value.display())),
        );
        shell.extend(
            ["TERM=screen", "LANG=C.UTF-8", "PS1=ready$ ", "/bin/bash", "--norc"].map(String::from),
        );
        let (size, folder) = ([width, height].map(|n| n.to_string()), rig.sandbox.path("."));
        let mut words =
            vec!["new", "-d", "-x", &size[0], "-y", &size[1], "-c", folder.to_str().unwrap()];
        words.extend(shell.iter().map(String::as_str));
        tmux.ask(&[&["start", ";", "set", "-g", "status", "off", ";"], &words[..]].concat());
        tmux.sees(&["ready$"]);
        tmux
    }

    fn command(&self) -> Command {
        let mut command = Command::new("tmux");
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(&self.socket);
        command.env_remove("TMUX").env("LC_ALL", "C.UTF-8");
        command
    }

    #[track_caller]
    pub fn ask(&self, words: &[&str]) -> String {
        let output = self.command().args(words).output().expect("these tests need tmux");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn enter(&self, line: &str) {
        self.ask(&["send-keys", "-l", line]);
        self.press("Enter");
    }

    /// By tmux's names; any other word is typed. After `Escape`, wait for what it does: a
    /// terminal reads it and the next key as one.
    pub fn press(&self, keys: &str) -> &Self {
        self.ask(&["send-keys", "--"].into_iter().chain(keys.split(' ')).collect::<Vec<_>>());
        self
    }

    /// Button 0 is the left one, and 65 the wheel turned down.
    #[track_caller]
    pub fn click(&self, button: u8, word: &str) -> &Self {
        let screen = self.sees(&[word]);
        let place = |(y, line): (usize, &str)| Some((line.split_once(word)?.0.chars().count(), y));
        let (x, y) = screen.lines().enumerate().find_map(place).unwrap();
        let event = format!("\x1b[<{button};{};{}", x + 1, y + 1);
        self.ask(&["send-keys", "-l", &format!("{event}M{event}m")]);
        self
    }

    pub fn text(&self) -> String {
        self.ask(&["capture-pane", "-p"])
    }

    #[track_caller]
    pub fn until(&self, what: &str, is_so: impl Fn(&str) -> bool) -> String {
        until(|| match self.text() {
            screen if is_so(&screen) => Ok(screen),
            screen => Err(format!("expected {what} in:\n{screen}")),
        })
    }

    /// Waits until each word is on the screen, and none that starts with `!`.
    #[track_caller]
    pub fn sees(&self, words: &[&str]) -> String {
        self.until(&format!("{words:?}"), |screen| holds(screen, words))
    }

    /// Likewise, but within one line.
    #[track_caller]
    pub fn sees_line(&self, words: &[&str]) {
        self.until(&format!("a line with {words:?}"), |all| all.lines().any(|l| holds(l, words)));
    }

    /// Waits until the words stand in this order.
    #[track_caller]
    pub fn sees_in_order(&self, words: &[&str]) {
        let is_so =
            |all: &str| words.iter().try_fold(all, |rest, w| Some(rest.split_once(w)?.1)).is_some();
        self.until(&format!("{words:?} in order"), is_so);
    }

    /// Whether the alternate screen is on, the cursor shown, and the mouse reported: `100` etc.
    pub fn modes(&self) -> String {
        self.ask(&["display", "-p", "#{alternate_on}#{cursor_flag}#{mouse_any_flag}"]).trim().into()
    }

    /// Of the shell's one child.
    pub fn job_pid(&self) -> String {
        let shell = self.ask(&["display", "-p", "#{pane_pid}"]);
        std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", shell.trim())).unwrap()
    }
}

fn holds(text: &str, words: &[&str]) -> bool {
    words
        .iter()
        .all(|word| word.strip_prefix('!').map_or(text.contains(word), |w| !text.contains(w)))
}

impl Drop for Tmux {
    fn drop(&mut self) {
        _ = self.command().arg("kill-server").output();
    }
}
