//! The boxes that open over the screen.

use ratatui::crossterm::event::KeyCode::{self, *};
use wakeline_gpu::{Process, Signal, signal};

use super::input::{distance, moved};
use super::{App, help};
use crate::column::Column;

const SIGNALS: [(Signal, &str, &str); 12] = [
    (Signal::TERM, "SIGTERM", "ask it to end"),
    (Signal::KILL, "SIGKILL", "end it at once"),
    (Signal::INT, "SIGINT", "as Ctrl-C does"),
    (Signal::HUP, "SIGHUP", "as closing its terminal does"),
    (Signal::QUIT, "SIGQUIT", "end it, and dump its core"),
    (Signal::ABORT, "SIGABRT", "abort it"),
    (Signal::USR1, "SIGUSR1", "often: write a checkpoint"),
    (Signal::USR2, "SIGUSR2", "the program's own"),
    (Signal::ALARM, "SIGALRM", "as a timer does"),
    (Signal::STOP, "SIGSTOP", "freeze it"),
    (Signal::TSTP, "SIGTSTP", "as Ctrl-Z does"),
    (Signal::CONT, "SIGCONT", "let it go on"),
];

pub enum Kind {
    Help,
    Details,
    Failure(&'static str, String),
    Setup,
    Sort,
    /// The process is a copy, so the table may change meanwhile.
    Signal(Box<Process>),
    Confirm(Box<Process>, usize),
}

pub struct Dialog {
    pub kind: Kind,
    /// The chosen entry of a menu, or the first line in view of a page.
    pub cursor: usize,
}

pub struct Entry {
    /// `None` for a heading.
    pub label: Option<String>,
    pub text: String,
}

impl Entry {
    pub fn line(label: impl Into<String>, text: impl Into<String>) -> Self {
        Self { label: Some(label.into()), text: text.into() }
    }

    pub fn heading(text: impl Into<String>) -> Self {
        Self { label: None, text: text.into() }
    }
}

impl Dialog {
    pub fn new(kind: Kind) -> Self {
        Self { kind, cursor: 0 }
    }

    pub fn at(self, cursor: usize) -> Self {
        Self { cursor, ..self }
    }

    pub fn is_menu(&self) -> bool {
        !matches!(self.kind, Kind::Help | Kind::Details | Kind::Failure(..))
    }

    pub fn title(&self) -> String {
        match &self.kind {
            Kind::Help => "Help".into(),
            Kind::Details => "Details".into(),
            Kind::Failure(title, _) => (*title).into(),
            Kind::Setup => "Set-up".into(),
            Kind::Sort => "Sort by".into(),
            Kind::Signal(process) => format!("Signal process {}", process.pid),
            Kind::Confirm(process, at) => {
                format!("Send {} to process {}?", SIGNALS[*at].1, process.pid)
            }
        }
    }

    /// For the last line of the screen.
    pub fn keys(&self) -> &'static [(KeyCode, &'static str)] {
        match self.kind {
            Kind::Setup => &[(Enter, "Change"), (F(12), "Save"), (Esc, "Close")],
            Kind::Sort | Kind::Signal(_) => &[(Enter, "Choose"), (Esc, "Cancel")],
            Kind::Confirm(..) => &[(Char('y'), "Send"), (Char('n'), "Cancel")],
            _ => &[(Down, "More"), (Up, "Back"), (Esc, "Close")],
        }
    }
}

impl App {
    pub fn entries(&self, dialog: &Dialog) -> Vec<Entry> {
        match &dialog.kind {
            Kind::Help => help::help(),
            Kind::Details => self.details(),
            Kind::Failure(_, text) => text.lines().map(|line| Entry::line("", line)).collect(),
            Kind::Setup => self.setup_items().iter().map(|item| self.setup_entry(item)).collect(),
            Kind::Sort => Column::ALL.map(|c| Entry::line(c.heading(), c.about())).into(),
            Kind::Signal(_) => SIGNALS.map(|(_, name, about)| Entry::line(name, about)).into(),
            Kind::Confirm(process, _) => {
                let [user, command] =
                    [&process.user, &process.command].map(|text| text.as_deref().unwrap_or("n/a"));
                let process = Entry::heading(format!("{user}: {command}"));
                vec![process, Entry::line("n", "No"), Entry::line("y", "Yes, send it")]
            }
        }
    }

    pub(super) fn selected_process(&self) -> Option<Box<Process>> {
        let rows = self.rows();
        let at = self.selection(&rows).filter(|_| self.settings.processes);
        at.map(|at| Box::new(rows[at].process.clone()))
    }

    pub(super) fn ask_for_signal(&mut self) {
        match self.selected_process() {
            None => self.warn("select a process first, with the arrows or the mouse"),
            Some(process) if process.identity.is_none() => {
                self.warn("only a live process of this machine and pid namespace can be signalled");
            }
            Some(process) => self.dialog = Some(Dialog::new(Kind::Signal(process))),
        }
    }

    /// The dialog stays open only if it is put back.
    pub(super) fn dialog_key(&mut self, dialog: Dialog, key: KeyCode) {
        if let Some(by) = distance(key, self.drawn.dialog_page) {
            let cursor = self.moved_cursor(&dialog, by);
            return self.dialog = Some(dialog.at(cursor));
        }
        let cursor = dialog.cursor;
        self.dialog = match (dialog.kind, key) {
            (_, Esc | Char('q')) | (Kind::Setup, F(2)) | (Kind::Confirm(..), Char('n')) => None,
            (Kind::Setup, Enter | Char(' ') | Left | Right) => {
                if let Some(item) = self.setup_items().get(cursor) {
                    self.change(item, if key == Left { -1 } else { 1 });
                }
                Some(Dialog { kind: Kind::Setup, cursor })
            }
            (Kind::Setup, F(12)) => {
                self.dialog = Some(Dialog { kind: Kind::Setup, cursor });
                return self.save_settings();
            }
            (Kind::Sort, Enter) => return self.sort_by(Column::ALL[cursor]),
            (Kind::Signal(process), Enter) => {
                Some(Dialog::new(Kind::Confirm(process, cursor)).at(1))
            }
            (Kind::Confirm(process, at), _) if key == Char('y') || (key, cursor) == (Enter, 2) => {
                return match signal(&process, SIGNALS[at].0) {
                    Ok(()) => self.say(format!("sent {} to {}", SIGNALS[at].1, process.pid)),
                    Err(error) => self.warn(error.to_string()),
                };
            }
            (Kind::Confirm(..), Enter) | (Kind::Help | Kind::Details | Kind::Failure(..), _) => {
                None
            }
            (kind, _) => Some(Dialog { kind, cursor }),
        };
    }

    fn moved_cursor(&self, dialog: &Dialog, by: isize) -> usize {
        if !dialog.is_menu() {
            return moved(dialog.cursor, by, self.drawn.dialog_overflow + 1);
        }
        let entries = self.entries(dialog);
        let choices: Vec<_> =
            (0..entries.len()).filter(|&at| entries[at].label.is_some()).collect();
        choices[moved(choices.partition_point(|&at| at < dialog.cursor), by, choices.len())]
    }
}
