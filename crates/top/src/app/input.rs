//! Keys and the mouse. Where nvtop and ngputop use one key for two things, ngputop's wins.

use ratatui::crossterm::event::KeyCode::{self, *};
use ratatui::crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};

use super::dialog::{Dialog, Kind};
use super::setup::{LAYOUTS, PLOT_SECONDS, next};
use super::{App, Prompt};
use crate::column::{Column, Row, RowKey};
use crate::draw::Hit;
use crate::settings::View;
use crate::source::Order;

const SEEK_NS: i64 = 10_000_000_000;
const LONGEST_PROMPT: usize = 200;

/// What only the owner of the terminal can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    Quit,
    Redraw,
    Suspend,
}

/// How far a key moves in a list.
pub fn distance(key: KeyCode, page: usize) -> Option<isize> {
    Some(match key {
        Up | Char('k') => -1,
        Down | Char('j') => 1,
        PageUp => -(page.max(1) as isize),
        PageDown => page.max(1) as isize,
        Home => isize::MIN / 2,
        End => isize::MAX / 2,
        _ => return None,
    })
}

pub fn moved(at: usize, by: isize, count: usize) -> usize {
    at.saturating_add_signed(by).min(count.saturating_sub(1))
}

impl App {
    pub fn handle(&mut self, event: &Event) -> Option<Request> {
        match *event {
            Event::Key(key) if key.modifiers.contains(KeyModifiers::CONTROL) => match key.code {
                // Ctrl-\ arrives as Ctrl-4.
                Char('c' | '4') => Some(Request::Quit),
                Char('l') => Some(Request::Redraw),
                Char('z') => Some(Request::Suspend),
                Char('h') => self.key(Backspace),
                _ => None,
            },
            Event::Key(key) => self.key(key.code),
            Event::Mouse(mouse) => self.mouse(mouse),
            _ => None,
        }
    }

    fn key(&mut self, key: KeyCode) -> Option<Request> {
        self.message = None;
        match (key, self.dialog.take(), self.prompt) {
            (F(10), ..) => return Some(Request::Quit),
            (_, Some(dialog), _) => self.dialog_key(dialog, key),
            (_, None, Some(prompt)) => return self.prompt_key(prompt, key),
            (Char('q'), ..) => return Some(Request::Quit),
            (Esc, ..) if self.filter.is_empty() && self.selected.is_none() => {
                return Some(Request::Quit);
            }
            _ => self.main_key(key),
        }
        None
    }

    fn main_key(&mut self, key: KeyCode) {
        let settings = &mut self.settings;
        match key {
            F(1) | Char('h' | '?') => self.dialog = Some(Dialog::new(Kind::Help)),
            F(2) => self.dialog = Some(Dialog::new(Kind::Setup).at(1)),
            F(3) | Char('/') => (self.prompt, self.search) = (Some(Prompt::Search), String::new()),
            F(4) | Char('\\') => self.prompt = Some(Prompt::Filter),
            F(5) => self.start_recording(),
            F(6) => self.stop_recording(),
            F(7) | Char('s') => {
                self.dialog = Some(Dialog::new(Kind::Sort).at(settings.sort_by as usize));
            }
            F(9) => self.ask_for_signal(),
            F(12) => self.save_settings(),
            Char('c') => settings.view = View::Compute,
            Char('g') => settings.view = View::Graphics,
            Char('v') => settings.layout = next(&LAYOUTS, settings.layout, 1),
            Char('i') => settings.details ^= true,
            Char('p') => settings.plots ^= true,
            Char('P') => settings.processes ^= true,
            Char('z') => settings.plot_seconds = next(&PLOT_SECONDS, settings.plot_seconds, 1),
            Char('Z') => settings.plot_seconds = next(&PLOT_SECONDS, settings.plot_seconds, -1),
            Char('+') => settings.sort_descending = false,
            Char('-') => settings.sort_descending = true,
            Char('n') => self.find(1),
            Char(' ' | ',' | '.' | '<' | '>') => self.travel(key),
            Left => self.command_shift = self.command_shift.saturating_sub(8),
            Right | Char('l') => {
                let length = |row: &Row| row.process.command.as_ref().map(|c| c.chars().count());
                let longest = self.rows().iter().filter_map(length).max().unwrap_or(0);
                self.command_shift = (self.command_shift + 8).min(longest.saturating_sub(8));
            }
            Tab => self.move_focus(1, true),
            BackTab => self.move_focus(-1, true),
            Enter => self.dialog = Some(Dialog::new(Kind::Details)),
            Esc => (self.filter, self.selected) = (String::new(), None),
            _ if !settings.processes => {
                distance(key, 10).into_iter().for_each(|by| self.move_focus(by, false));
            }
            _ => distance(key, self.drawn.table_page).into_iter().for_each(|by| self.select(by)),
        }
    }

    /// Through a recording, or through the last minute of a live screen.
    fn travel(&mut self, key: KeyCode) {
        let order = match key {
            Char(' ') => Order::Pause,
            Char(',') => Order::Seek { by_ns: -SEEK_NS },
            Char('.') => Order::Seek { by_ns: SEEK_NS },
            Char('<') => Order::Slower,
            _ => Order::Faster,
        };
        match order {
            _ if self.source.obey(order) => {}
            Order::Pause if self.nodes.is_held => self.nodes.release(),
            Order::Pause => self.nodes.is_held = true,
            Order::Seek { by_ns } => self.nodes.step(by_ns > 0),
            _ => {}
        }
    }

    fn prompt_key(&mut self, prompt: Prompt, key: KeyCode) -> Option<Request> {
        let text = if prompt == Prompt::Search { &mut self.search } else { &mut self.filter };
        let mut skip = 0;
        match key {
            Char(c) if text.len() < LONGEST_PROMPT => text.push(c),
            Char(_) => {}
            Backspace => _ = text.pop(),
            Esc => (*text, self.prompt) = (String::new(), None),
            Enter => self.prompt = None,
            F(3) | Down if prompt == Prompt::Search => skip = 1,
            _ => {
                self.prompt = None;
                return self.key(key);
            }
        }
        if self.prompt == Some(Prompt::Search) {
            self.find(skip);
        }
        None
    }

    /// Selects the first match, `skip` rows after the selection or later, going round.
    fn find(&mut self, skip: usize) {
        if self.search.trim().is_empty() {
            return;
        }
        let rows = self.rows();
        let from = self.selection(&rows).map_or(0, |at| at + skip);
        let mut round = rows.iter().cycle().skip(from).take(rows.len());
        self.choose(round.find(|row| row.matches(&self.search)).map(Row::key));
    }

    fn select(&mut self, by: isize) {
        let rows = self.rows();
        let at = match self.selection(&rows) {
            Some(at) => moved(at, by, rows.len()),
            None => moved(self.drawn.table_top, by - by.signum(), rows.len()),
        };
        self.choose(rows.get(at).map(Row::key));
    }

    /// A process, and its device with it.
    fn choose(&mut self, row: Option<RowKey>) {
        self.selected = row;
        self.focus = row.map_or(self.focus, |(node, device, ..)| (node, Some(device)));
    }

    fn move_focus(&mut self, by: isize, goes_round: bool) {
        let tiles = self.tiles();
        let (at, count) = (self.focus(&tiles), tiles.len());
        let at = match goes_round {
            true => (at as isize + by).rem_euclid(count.max(1) as isize) as usize,
            false => moved(at, by, count),
        };
        self.focus = tiles.get(at).map_or(self.focus, |tile| tile.key());
        self.selected = None;
    }

    /// Choosing the same column again turns the order round.
    pub(super) fn sort_by(&mut self, column: Column) {
        let settings = &mut self.settings;
        let is_again = settings.sort_by == column;
        settings.sort_descending =
            if is_again { !settings.sort_descending } else { column.is_amount() };
        settings.sort_by = column;
    }

    fn mouse(&mut self, mouse: MouseEvent) -> Option<Request> {
        let hit = self.drawn.hit(mouse.column, mouse.row);
        let wheel = match mouse.kind {
            MouseEventKind::ScrollUp => -1,
            MouseEventKind::ScrollDown => 1,
            MouseEventKind::Down(MouseButton::Left) => return self.click(hit),
            _ => return None,
        };
        match hit {
            _ if self.dialog.is_some() => return self.key(if wheel < 0 { Up } else { Down }),
            Some(Hit::Tile(_)) => self.move_focus(wheel, false),
            _ => self.select(wheel),
        }
        None
    }

    fn click(&mut self, hit: Option<Hit>) -> Option<Request> {
        match (hit, self.dialog.take()) {
            (Some(Hit::Entry(at)), Some(dialog)) => self.dialog_key(dialog.at(at), Enter),
            (Some(Hit::Dialog), dialog) => self.dialog = dialog,
            (Some(Hit::Key(key)), dialog) => {
                self.dialog = dialog;
                return self.key(key);
            }
            (_, Some(_)) | (None | Some(Hit::Entry(_)), None) => {}
            (Some(Hit::View(view)), None) => self.settings.view = view,
            (Some(Hit::Heading(column)), None) => self.sort_by(column),
            (Some(Hit::Tile(key)), None) => (self.focus, self.selected) = (key, None),
            (Some(Hit::Row(key)), None) if self.selected == Some(key) => self.main_key(Enter),
            (Some(Hit::Row(key)), None) => self.choose(Some(key)),
        }
        None
    }
}
