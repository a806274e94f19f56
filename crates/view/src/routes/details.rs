//! All that is known of one event, and the events that it is linked with.

use serde::{Deserialize, Serialize};
use wakeline_model::words::duration;
use wakeline_model::{Family, Kind, Result};

use super::fields::{self, Fields, bytes};
use super::scope::TraceEvent;
use crate::app::App;
use crate::build::Projected;
use crate::index::items::Entry;
use crate::index::{EventRef, Index, RowKind};
use crate::talks::{Part, Talks};

const MAX_LINKS: usize = 64;
/// Of the launches that share an id, as those of a graph do, so many are looked at.
const MAX_LAUNCHES: usize = 1 << 18;

#[derive(Deserialize)]
pub struct Request {
    run: usize,
    #[serde(flatten)]
    at: EventRef,
}

#[derive(Serialize)]
struct Link<'a> {
    label: &'static str,
    direction: &'static str,
    event: TraceEvent<'a>,
}

#[derive(Serialize)]
pub struct Details<'a> {
    event: TraceEvent<'a>,
    fields: Fields,
    links: Vec<Link<'a>>,
    more_links: usize,
    pending: bool,
}

/// The calls and the work of the launches that an event is part of.
pub fn launches(index: &Index, at: EventRef, entry: &Entry) -> Result<Vec<[EventRef; 2]>> {
    let mut found = Vec::new();
    if entry.kind() == Kind::CudaApi || entry.kind().family() == Family::Gpu {
        let mut all = index.process_of(at.lane).launches.reader(&index.store);
        let first = all.seek(entry.tag.into())?;
        for number in first..first + MAX_LAUNCHES {
            let Some(launch) = all.get(number)?.filter(|it| it.correlation == i64::from(entry.tag))
            else {
                break;
            };
            let ends = [launch.call, launch.work].map(|spot| index.beside(at.lane, spot));
            found.extend(ends.contains(&at).then_some(ends));
        }
    }
    Ok(found)
}

/// `Err` while the run's communication is being matched, which this starts.
pub fn talks(app: &App, run: usize) -> Result<Option<&Talks>, ()> {
    let Some(shown) = app.run(run).ok().filter(|shown| shown.index.has_talk) else {
        return Ok(None);
    };
    shown.talks.get().map(Some).ok_or_else(|| {
        app.studies.ask("talks", format!(r#"{{"run":{run}}}"#).into(), false);
    })
}

impl<'a> Details<'a> {
    /// The event is not looked for once there are enough.
    fn link(
        &mut self,
        index: &'a Index,
        (label, direction): (&'static str, &'static str),
        find: impl FnOnce() -> Result<Option<EventRef>>,
    ) -> Result<()> {
        if self.links.len() == MAX_LINKS {
            self.more_links += 1;
        } else if let Some(at) = find()? {
            self.links.push(Link { label, direction, event: TraceEvent::at(index, at)? });
        }
        Ok(())
    }

    fn add_talks(
        &mut self,
        index: &'a Index,
        talks: &Talks,
        lane: u32,
        entry: &Entry,
    ) -> Result<()> {
        self.fields.extend(
            talks.failure.clone().map(|cause| ("Partners".into(), format!("n/a: {cause}"))),
        );
        for (number, (own, exchange, parties)) in talks.of_event(index, lane, entry).enumerate() {
            let mut add = |label: &str, value: String| self.fields.push((label.into(), value));
            if number == 0 && own.part != Part::Request {
                add("Waited for others", duration(own.wait_ns));
                if matches!(own.part, Part::Member | Part::LastMember) {
                    let last =
                        if own.part == Part::LastMember { "; this one came last" } else { "" };
                    add("Members", format!("{}{last}", parties.len()));
                }
                if exchange.is_inferred {
                    add("Partners", "inferred from order and time".into());
                }
                if entry.kind() != Kind::Mpi && exchange.bytes > 0 {
                    add("Size", bytes(exchange.bytes));
                }
            }
            for other in parties.iter().filter(|other| !std::ptr::eq(*other, own)) {
                let wording = match (own.part, other.part) {
                    (_, Part::Send) => ("Sent by", "from"),
                    (Part::Send, Part::Receive) => ("Received by", "to"),
                    (_, Part::Receive) => ("Completed by", "with"),
                    (_, Part::Request) => ("Receive posted by", "with"),
                    (_, Part::LastMember) => ("Last to arrive", "with"),
                    (_, Part::Member) => ("Member", "with"),
                };
                self.link(index, wording, || Ok(other.event(index)?.map(|(at, _)| at)))?;
            }
        }
        Ok(())
    }
}

pub fn answer(app: &App, Request { run, at }: Request) -> Result<Details<'_>> {
    let index = &app.run(run)?.index;
    let (entry, row) = (index.entry(at)?, index.row_of(at.lane));
    let (detail, event) = (index.detail(at.lane, &entry)?, TraceEvent::new(index, at, &entry));
    let mut all =
        Details { event, fields: Vec::new(), links: Vec::new(), more_links: 0, pending: false };
    match bytemuck::try_cast_slice(&detail) {
        Ok([Projected { range, operations, .. }]) if row == Some(RowKind::Projected) => {
            all.fields.push(("GPU operations".into(), operations.to_string()));
            all.link(index, ("Range on the CPU", "from"), || {
                Ok(Some(index.beside(at.lane, *range)))
            })?;
        }
        _ => all.fields = fields::of(index, &entry, &detail),
    }
    for [call, work] in launches(index, at, &entry)? {
        if work == at {
            let waited = entry.start - index.entry(call)?.start;
            all.fields.push(("Since its launch began".into(), duration(waited)));
        }
        let (wording, other) =
            if work == at { (("Launched by", "from"), call) } else { (("Launches", "to"), work) };
        all.link(index, wording, || Ok(Some(other)))?;
    }
    let may_talk = row == Some(RowKind::Mpi) || entry.kind() == Kind::Kernel;
    match may_talk.then(|| talks(app, run)) {
        Some(Ok(Some(talks))) => all.add_talks(index, talks, at.lane, &entry)?,
        Some(Err(())) => all.pending = true,
        _ => {}
    }
    Ok(all)
}
