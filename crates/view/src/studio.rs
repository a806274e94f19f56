//! The thread that reads the inputs: first for the index, then for the panels that other commands
//! compute. They run those commands' own code on the same files, so the numbers are the same.

use std::time::Instant;

use wakeline_engine::timeline::TimeFilter;
use wakeline_explain::{Options, Study, Window};
use wakeline_model::Result;

use crate::app::{App, Shown};
use crate::index::no_such;
use crate::load::Source;
use crate::routes;
use crate::server::Notice;
use crate::talks::Talks;

pub struct Desk<'a> {
    pub source: Source<'a>,
    pub shown: &'a Shown,
    pub options: &'a Options,
    study: Option<Study<'a>>,
}

impl<'a> Desk<'a> {
    /// The run, read and matched when it is first needed, and judged over this time.
    pub fn study(&mut self, time: TimeFilter) -> Result<&Study<'a>> {
        if self.study.is_none() {
            let (context, options) = (self.source.context, self.options.clone());
            let study = Study::new(
                context,
                self.source.unchanged_inputs()?,
                options,
                TimeFilter::default(),
            )?;
            self.shown.talks.get_or_init(|| Talks::of(&study, &self.shown.index));
            self.study = Some(study);
        }
        let study = self.study.as_mut().expect("it was just made");
        study.window = Window::of(&study.capture, &study.matches, time)?;
        Ok(study)
    }
}

pub fn desk<'d, 'a>(desks: &'d mut [Desk<'a>], run: usize) -> Result<&'d mut Desk<'a>> {
    desks.get_mut(run).ok_or_else(|| no_such("run"))
}

/// Returns when the queue is closed, or if the loading fails.
pub fn run(app: &App, tell: &(dyn Fn(Notice) + Sync)) -> Result<()> {
    let subjects = &app.settings.runs;
    let contexts =
        subjects.iter().map(|_| app.context(&app.studies)).collect::<Result<Vec<_>>>()?;
    let (mut sources, mut runs) = (Vec::new(), Vec::new());
    for (subject, context) in subjects.iter().zip(&contexts) {
        let (began, mut source) = (Instant::now(), Source::new(app, subject, context)?);
        let (index, was_cached, warning) = source.load()?;
        warning.as_deref().into_iter().for_each(|text| tell(Notice::Warning(text)));
        let (about, events, time) = (&index.about, index.events, began.elapsed());
        tell(Notice::Loaded {
            subject,
            about,
            events,
            was_cached,
            time,
            kept: source.index_path(),
        });
        runs.push(Shown::new(index));
        sources.push(source);
    }
    _ = app.loaded.set(Ok(runs));
    let desk = |(source, shown)| Desk { source, shown, options: &app.settings.study, study: None };
    let mut desks: Vec<_> = sources.into_iter().zip(app.runs()?).map(desk).collect();
    app.studies.work(|job| routes::study(&mut desks, job.route, &job.body));
    let damaged = desks.iter().filter(|desk| desk.shown.index.store.is_damaged());
    damaged.for_each(|desk| desk.source.discard_index());
    Ok(())
}
