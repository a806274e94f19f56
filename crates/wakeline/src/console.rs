//! Standard output, standard error and the progress bar.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use wakeline_engine::Progress;
use wakeline_model::text::{harmless_json, one_line};
use wakeline_model::{Error, Result};

/// Writes a result. A reader that leaves early, as `head` does, is no error.
pub fn print(text: &str) -> Result<()> {
    write(text).or_else(|error| if let Error::ReaderLeft = error { Ok(()) } else { Err(error) })
}

/// Like [`print`], for a caller that can stop early.
pub fn write(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(|source| {
        let remedy = "free some space, or send it elsewhere";
        match source.kind() {
            io::ErrorKind::BrokenPipe => Error::ReaderLeft,
            _ => Error::Io { action: "write", path: "standard output".into(), source, remedy },
        }
    })
}

/// Open MPI gives its processes a terminal wherever its own output goes.
pub fn is_terminal() -> bool {
    io::stdout().is_terminal() && crate::cluster::post().is_none()
}

/// Of the terminal on standard output.
pub fn width() -> usize {
    let asked =
        rustix::termios::tcgetwinsize(io::stdout()).ok().map(|size| usize::from(size.ws_col));
    let told = || std::env::var("COLUMNS").ok()?.parse().ok();
    asked.filter(|&width| width > 0).or_else(told).unwrap_or(80).clamp(20, 10_000)
}

/// Writes a message. If that fails, there is nowhere to say so.
pub fn say(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

/// Shown on a terminal only, and cleared when it is dropped.
pub struct Bar {
    bar: Option<ProgressBar>,
    is_wanted: bool,
}

impl Bar {
    pub fn new(is_wanted: bool) -> Self {
        let bar = (is_wanted && io::stderr().is_terminal()).then(|| {
            let template = "{msg:8} [{wide_bar}] {percent:>3}%, {eta} left";
            let style = ProgressStyle::with_template(template).expect("the template is valid");
            let bar = ProgressBar::no_length().with_style(style.progress_chars("=> "));
            bar.enable_steady_tick(Duration::from_millis(200));
            bar.with_finish(ProgressFinish::AndClear)
        });
        Self { bar, is_wanted }
    }
}

impl Progress for Bar {
    fn begin(&self, stage: &'static str, total: u64) {
        if stage.is_empty() {
            self.bar.iter().for_each(ProgressBar::finish_and_clear);
        } else if let Some(bar) = self.bar.as_ref().filter(|_| total > 0) {
            bar.set_message(stage);
            bar.reset();
            bar.set_length(total);
        }
    }

    fn advance(&self, amount: u64) {
        self.bar.iter().for_each(|bar| bar.inc(amount));
    }

    fn remark(&self, text: &str) {
        if self.is_wanted {
            say(&format!("note: {text}\n"));
        }
    }
}

/// Writes a result for programs.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let whole = serde_json::to_string_pretty(value).expect("results have text keys");
    print(&(harmless_json(whole) + "\n"))
}

/// Lines of a sentence that may hold names from a trace, as wide as the terminal allows.
pub fn paragraph(text: &str, indent: &str) -> String {
    let mut lines = String::new();
    wakeline_render::wrap(&one_line(text), indent, width().min(100), &mut lines);
    lines
}
