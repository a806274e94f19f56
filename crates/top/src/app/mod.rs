//! The state of the screen, and what keys and clicks do to it.

pub mod dialog;
mod help;
mod input;
mod recording;
mod setup;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use ratatui::buffer::Buffer;
use wakeline_gpu::Device;
use wakeline_model::{Error, words};

use crate::column::{Row, RowKey};
use crate::draw::{self, Drawn, Tone};
use crate::nodes::{Node, Nodes};
use crate::settings::Settings;
use crate::source::{Playback, Report, Source};
use dialog::Dialog;
pub use input::Request;
pub use recording::{Recorder, Recording};

const MESSAGE_TIME: Duration = Duration::from_secs(6);

pub struct Screen {
    pub settings: Settings,
    pub settings_path: Option<PathBuf>,
    /// What the environment demands. Unlike the settings, these are never saved.
    pub no_color: bool,
    pub only_ascii: bool,
    pub recorder: Box<dyn Recorder>,
}

/// A device, or a host that has none to show.
#[derive(Clone, Copy)]
pub struct Tile<'a> {
    pub at: usize,
    pub node: &'a Node,
    pub device: Option<&'a Device>,
}

pub type TileKey = (usize, Option<u32>);

impl Tile<'_> {
    pub fn key(&self) -> TileKey {
        (self.at, self.device.map(|device| device.index))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prompt {
    Search,
    Filter,
}

pub struct App {
    pub settings: Settings,
    settings_path: Option<PathBuf>,
    pub no_color: bool,
    pub only_ascii: bool,
    source: Box<dyn Source>,
    pub nodes: Nodes,
    pub playback: Option<Playback>,

    recorder: Box<dyn Recorder>,
    /// The last one may still be open.
    pub recordings: Vec<Recording>,
    pub is_recording: bool,

    focus: TileKey,
    /// A process that ends leaves nothing selected, so that F9 never meets its neighbour.
    pub selected: Option<RowKey>,
    /// How many characters of each command are scrolled out of view.
    pub command_shift: usize,
    pub search: String,
    pub filter: String,
    pub prompt: Option<Prompt>,
    pub dialog: Option<Dialog>,
    message: Option<(Tone, String, Instant)>,
    pub drawn: Drawn,
}

impl App {
    pub fn new(screen: Screen, source: Box<dyn Source>) -> Self {
        let Screen { settings, settings_path, no_color, only_ascii, recorder } = screen;
        let mut nodes = Nodes::default();
        source.hosts().iter().for_each(|host| _ = nodes.expect(host));
        Self {
            settings,
            settings_path,
            no_color,
            only_ascii,
            source,
            nodes,
            playback: None,
            recorder,
            recordings: Vec::new(),
            is_recording: false,
            focus: (0, None),
            selected: None,
            command_shift: 0,
            search: String::new(),
            filter: String::new(),
            prompt: None,
            dialog: None,
            message: None,
            drawn: Drawn::default(),
        }
    }

    pub fn take(&mut self, report: Report) {
        self.record(&report);
        self.nodes.add(report);
    }

    pub fn draw(&mut self, buffer: &mut Buffer) {
        self.drawn = draw::screen(self, buffer);
    }

    /// Many hosts, or a fast replay, give more samples than are worth drawing.
    pub fn pause_between_frames(&self) -> Duration {
        let most = if self.nodes.all.len() > 1 { 250 } else { 40 };
        (self.settings.interval() / 4).min(Duration::from_millis(most))
    }

    pub fn tiles(&self) -> Vec<Tile<'_>> {
        let is_shown = |device: &&Device| {
            !device.uuid.as_ref().is_some_and(|uuid| self.settings.hidden_gpus.contains(uuid))
        };
        let mut tiles = Vec::new();
        for (at, node) in self.nodes.all.iter().enumerate() {
            let (before, devices) = (tiles.len(), node.shown().devices.iter().filter(is_shown));
            tiles.extend(devices.map(|device| Tile { at, node, device: Some(device) }));
            if tiles.len() == before {
                tiles.push(Tile { at, node, device: None });
            }
        }
        tiles
    }

    /// The place of the chosen tile, or else of the first on its host.
    pub fn focus(&self, tiles: &[Tile]) -> usize {
        let exact = tiles.iter().position(|tile| tile.key() == self.focus);
        exact.or_else(|| tiles.iter().position(|tile| tile.at == self.focus.0)).unwrap_or(0)
    }

    /// The processes that pass the filter, in the table's order.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for Tile { at, node, device } in self.tiles() {
            let Some(device) = device else { continue };
            let row = |process| Row { node: at, host: &node.shown().host, device, process };
            let passes = |row: &Row| self.filter.is_empty() || row.matches(&self.filter);
            rows.extend(device.processes.iter().map(row).filter(passes));
        }
        rows.sort_unstable_by(|a, b| {
            let order = self.settings.sort_by.compare(a, b);
            let order = if self.settings.sort_descending { order.reverse() } else { order };
            order.then_with(|| a.key().cmp(&b.key()))
        });
        rows
    }

    pub fn selection(&self, rows: &[Row]) -> Option<usize> {
        self.selected.and_then(|key| rows.iter().position(|row| row.key() == key))
    }

    pub fn message(&self) -> Option<(Tone, &str)> {
        let (tone, text, since) = self.message.as_ref()?;
        (since.elapsed() < MESSAGE_TIME).then_some((*tone, text))
    }

    fn say(&mut self, text: impl Into<String>) {
        self.message = Some((Tone::Good, text.into(), Instant::now()));
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.message = Some((Tone::Warning, text.into(), Instant::now()));
    }

    /// In a box that stays: the user may be away when a disk fills.
    fn fail(&mut self, title: &'static str, error: &Error) {
        self.dialog = Some(Dialog::new(dialog::Kind::Failure(title, error.to_string())));
    }

    fn save_settings(&mut self) {
        let Some(path) = self.settings_path.clone() else {
            return self.warn("HOME is not set: name a file for the settings with --config-file");
        };
        match self.settings.save(&path) {
            Ok(()) => self.say(format!("saved the settings in {}", words::path(&path))),
            Err(error) => self.fail("The settings were not saved", &error),
        }
    }
}
