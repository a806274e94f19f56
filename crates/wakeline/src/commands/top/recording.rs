//! Joins the monitor to the recording format.

use std::path::{Path, PathBuf};

use wakeline_model::{Error, Result, words};
use wakeline_record::control::{self, Request};
use wakeline_top::source::{Report, Samples};
use wakeline_top::{Recorder, Sink};
use wakeline_wire::{Recording, Writer};

use crate::console;

fn converted(error: wakeline_wire::Error) -> Error {
    Error::input(&error.path, error.cause, error.remedy)
}

/// F5's recordings: in the current folder, named by the time.
#[derive(Default)]
pub struct OnRequest(Option<Writer>);

impl Recorder for OnRequest {
    fn start(&mut self) -> Result<PathBuf> {
        let stem = jiff::Timestamp::now().strftime("top-%Y%m%d-%H%M%S").to_string();
        let (mut path, mut number) = (PathBuf::from(format!("{stem}.wakeline")), 1);
        while path.symlink_metadata().is_ok() {
            number += 1;
            path = format!("{stem}-{number}.wakeline").into();
        }
        self.0 = Some(Writer::create(&path).map_err(converted)?);
        Ok(path)
    }

    fn append(&mut self, reports: &[&Report]) -> Result<()> {
        self.0.iter_mut().try_for_each(|writer| writer.append(reports)).map_err(converted)
    }

    fn trace(&mut self, pid: u32, is_on: bool) -> Option<(PathBuf, bool)> {
        let answer = control::send(pid, if is_on { Request::Start } else { Request::Stop }).ok()?;
        Some((answer.recording, answer.was_paused == is_on))
    }
}

/// `--record`.
pub struct Throughout {
    writer: Writer,
    done: wakeline_top::Recording,
    is_quiet: bool,
}

impl Throughout {
    pub fn join(path: &Path, is_quiet: bool) -> Result<Self> {
        let done = wakeline_top::Recording { path: path.into(), samples: 0 };
        Ok(Self { writer: Writer::join(path).map_err(converted)?, done, is_quiet })
    }
}

impl Sink for Throughout {
    fn take(&mut self, report: &Report) -> Result<()> {
        self.done.samples += 1;
        self.writer.append([report]).map_err(converted)
    }

    fn finish(&mut self) -> Result<()> {
        if !self.is_quiet {
            console::say(&format!("{}\n", self.done));
        }
        Ok(())
    }
}

pub fn read(path: &Path) -> Result<Samples> {
    let mut samples = Recording::open(path).map_err(converted)?.samples::<Report>();
    let (name, mut told, mut has_ended) = (words::path(path), Vec::new(), false);
    // Damage is told as soon as it is known: most of it at the start, the rest at the end.
    let mut news = samples.damage().warnings();
    Ok(Box::new(std::iter::from_fn(move || {
        loop {
            if let Some(warning) = news.pop() {
                told.push(warning.clone());
                return Some(Err(format!("{name} {warning}")));
            } else if has_ended {
                return None;
            } else if let Some(sample) = samples.next() {
                return Some(sample.map_err(|e| format!("{} {}", words::path(&e.path), e.cause)));
            }
            (news, has_ended) = (samples.damage().warnings(), true);
            news.retain(|warning| !told.contains(warning));
        }
    })))
}
