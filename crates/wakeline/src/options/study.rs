//! The options of the commands that explain a run.

use std::path::PathBuf;

use wakeline_engine::Context;
use wakeline_engine::inputs::Inputs;
use wakeline_engine::timeline::TimeFilter;
use wakeline_explain::{KernelPattern, Options, Study};
use wakeline_model::Result;
use wakeline_model::text::one_line;

use super::{Reading, Running, values};
use crate::{console, summary};

#[derive(clap::Args, Default)]
pub struct Studying {
    /// Count kernels whose name holds this regular expression as communication, besides NCCL's
    #[arg(long, value_name = "PATTERN", value_parser = KernelPattern::new)]
    pub comm_kernels: Vec<KernelPattern>,
    /// Judge only this stretch, in ns or with units: 1.5s/2s, /40ms
    #[arg(long, value_name = "[START]/[END]", value_parser = values::time_filter, allow_hyphen_values = true)]
    pub filter_time: Option<TimeFilter>,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub running: Running,
}

/// The paths of one run, and how to read them.
pub type Subject<'a> = (&'a [PathBuf], &'a Studying);

/// [`Studying::tell`], or the library's silent form of it.
pub type Tell<'a> = &'a mut dyn FnMut(&Study, Option<&str>) -> Vec<String>;

/// How much of a run is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Times,
    /// Also launch shapes and GPU metrics.
    All,
}

impl Studying {
    pub fn with(running: Running) -> Self {
        Self { running, ..Self::default() }
    }

    pub fn open(&self, context: &Context, paths: &[PathBuf]) -> Result<Inputs> {
        Inputs::open(context, paths, &self.reading.input_options())
    }

    pub fn study<'a>(
        &self,
        context: &'a Context,
        inputs: Inputs,
        detail: Detail,
    ) -> Result<Study<'a>> {
        let options = Options {
            alignment: self.reading.alignment(),
            comm_kernels: self.comm_kernels.clone(),
            shapes: detail == Detail::All,
            gauges: detail == Detail::All,
        };
        Study::new(context, inputs, options, self.filter_time.unwrap_or_default())
    }

    /// Says what makes a study's figures doubtful, and gives its warnings for the output too.
    /// `run` tells it from the others, if there are several.
    pub fn tell(&self, study: &Study, run: Option<&str>) -> Vec<String> {
        let (read, warnings) = (&study.capture.run, warnings(study, run));
        study.capture.context.progress.begin("", 0);
        warnings.iter().for_each(|text| console::say(&format!("warning: {}\n", one_line(text))));
        if !self.running.quiet {
            console::say(&(summary::exports(read) + &summary::notes(read)));
            for note in &study.window.notes {
                console::say(&format!("note: {}\n", one_line(&of_run(run, note))));
            }
        }
        warnings
    }
}

pub fn warnings(study: &Study, run: Option<&str>) -> Vec<String> {
    let all = summary::doubts(&study.capture.run).chain(study.warnings());
    all.map(|text| of_run(run, &text)).collect()
}

pub fn of_run(run: Option<&str>, text: &str) -> String {
    run.map_or_else(|| text.into(), |name| format!("{name}: {text}"))
}

/// What a run is called in tables: its first path as it was typed.
pub fn run_name(paths: &[PathBuf]) -> String {
    let mut names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    names.sort_by(|a, b| wakeline_model::text::natural_order(a.as_bytes(), b.as_bytes()));
    match &names[..] {
        [first, _, ..] => format!("{first} and {} more", names.len() - 1),
        _ => names.concat(),
    }
}
