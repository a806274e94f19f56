//! The stretch of time that a run is judged over.

use serde::{Deserialize, Serialize};
use wakeline_engine::timeline::TimeFilter;
use wakeline_model::{Error, Kind, Result, words};

use crate::{Capture, Cover, Matches, Span};

/// Ranks whose events begin or end further apart than this share of the run are reported.
const UNEVEN: f64 = 0.2;

/// On the corrected clock.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Window {
    pub span: Span,
    /// Whether a filter chose it.
    pub is_cut: bool,
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Window {
    /// From the start of the capture, as start-up is part of a run, to the last event that is not a counter's.
    pub fn of(capture: &Capture, matches: &Matches, filter: TimeFilter) -> Result<Self> {
        let corrected =
            |(rank, own): (usize, &Option<Span>)| Some((rank, matches.clocks.span(rank, (*own)?)));
        let ranks: Vec<_> = capture.activity.iter().enumerate().filter_map(corrected).collect();
        let active = ranks.iter().map(|&(_, span)| span).reduce(Span::hull).unwrap_or_default();
        let (lead, mut notes) = (capture.lead_ns(), Vec::new());
        let has_states = capture.run.extent().count(Kind::State) > 0;
        let stated = capture.run.job.sources[0].duration_ns.filter(|_| has_states);
        let mut whole = Span::new(active.start - lead, active.end);
        whole.end = whole.end.max(stated.map_or(whole.end, |ns| whole.start + ns));
        if !has_states && lead > active.ns() && filter.start.is_none() {
            whole.start = active.start;
            notes.push(format!(
                "the first {} hold no event, as when a capture starts late, and are left out; \
                 `--filter-time 0/` counts them",
                words::duration(lead)
            ));
        }
        let (start, end) = (filter.start.unwrap_or(i64::MIN), filter.end.unwrap_or(i64::MAX));
        let span = Span::new(whole.start.max(start), whole.end.min(end));
        if span.ns() == 0 {
            let (from, to) = (words::duration(whole.start), words::duration(whole.end));
            return Err(Error::request(
                format!("there is no time to judge: the run lasts from {from} to {to}"),
                "give a trace with events that take time, and a --filter-time within it",
            ));
        }
        let warnings = uneven(capture, &ranks, span).into_iter().collect();
        Ok(Self { span, is_cut: filter != TimeFilter::default(), notes, warnings })
    }

    /// As a rank's own clock shows it. It is equally long for all.
    pub fn of_rank(&self, matches: &Matches, rank: usize) -> Span {
        let start = matches.clocks.own_time(rank, self.span.start);
        Span::new(start, start + self.span.ns())
    }

    pub fn cover(&self, matches: &Matches, rank: usize) -> Cover {
        [self.of_rank(matches, rank)].into_iter().collect()
    }
}

fn uneven(capture: &Capture, ranks: &[(usize, Span)], window: Span) -> Option<String> {
    let seen = ranks.iter().map(|&(_, span)| span).reduce(Span::hull)?;
    let (start, end) = (seen.start.max(window.start), seen.end.min(window.end));
    let slack = (window.ns() as f64 * UNEVEN) as i64;
    let is_short = |span: &Span| span.start - start > slack || end - span.end > slack;
    let short = ranks.iter().filter(|(_, span)| is_short(span));
    let short: Vec<_> = short.map(|&(rank, _)| capture.number(rank)).collect();
    let from = ranks.iter().map(|(_, span)| span.start).max()?;
    let to = ranks.iter().map(|(_, span)| span.end).min()?;
    let remedy = match from < to {
        true => format!("`--filter-time {from}/{to}` keeps to the window that all share"),
        false => "no window is shared by all; are they from one run?".into(),
    };
    (!short.is_empty()).then(|| {
        format!(
            "ranks were captured over different windows, or ran for different times: the events of \
             rank {} leave out more than {} of the run; {remedy}",
            words::some_ranges(&short),
            words::percent(UNEVEN).replace(".0", ""),
        )
    })
}
