//! The GPU monitor. A [`Source`] gives samples: of this machine, of other hosts, or of a
//! recording. [`show`] puts them on the screen, and [`stream`] hands them to [`Sink`]s.

mod app;
mod column;
mod draw;
pub mod export;
mod facts;
mod history;
mod metric;
mod nodes;
mod run;
pub mod settings;
pub mod source;
mod terminal;
mod units;

pub use app::{Recorder, Recording, Screen};
pub use export::Sink;
pub use run::{Limits, show, stream};
pub use settings::Settings;
pub use source::Source;
