//! The launches and messages of the events in view, if those are few.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use wakeline_model::{Error, Result};

use super::details::{launches, talks};
use super::scope::Time;
use crate::app::App;
use crate::index::{EventRef, RowKind};
use crate::talks::Part;

const MAX_LANES: usize = 512;
const MAX_EVENTS: usize = 1500;
const MAX_ARROWS: usize = 400;

#[derive(Deserialize)]
pub struct Request {
    run: usize,
    from: Time,
    to: Time,
    lanes: Vec<u32>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct End {
    lane: u32,
    time: i64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Arrow {
    kind: &'static str,
    from: End,
    to: End,
}

#[derive(Default, Serialize)]
pub struct Arrows {
    arrows: BTreeSet<Arrow>,
    too_many: bool,
    pending: bool,
}

pub fn answer(app: &App, Request { run, from, to, lanes }: Request) -> Result<Arrows> {
    if lanes.len() > MAX_LANES {
        return Err(Error::usage(format!("more than {MAX_LANES} lanes were named"), "name fewer"));
    }
    let (index, mut events) = (&app.run(run)?.index, Vec::new());
    let too_many = || Ok(Arrows { too_many: true, ..Arrows::default() });
    for lane in lanes {
        let own = index.lane(lane)?.events();
        let is_linked =
            matches!(index.row_of(lane), Some(RowKind::Stream | RowKind::CudaApi | RowKind::Mpi));
        let Some(own) = own.filter(|_| is_linked) else { continue };
        let mut entries = own.items.reader(&index.store);
        let inside = entries.seek(from.ns())?.saturating_sub(1)..entries.seek(to.ns())?;
        if events.len() + inside.len() > MAX_EVENTS {
            return too_many();
        }
        for at in inside {
            let entry = entries.get(at)?.filter(|entry| entry.end >= from.ns());
            events.extend(entry.map(|entry| (EventRef { lane, index: at as u32 }, entry)));
        }
    }
    let matched = if events.is_empty() { Ok(None) } else { talks(app, run) };
    let mut all = Arrows { pending: matched.is_err(), ..Arrows::default() };
    for (at, entry) in events {
        let pairs = launches(index, at, &entry)?;
        for [call, work] in pairs.into_iter().take(MAX_ARROWS + 1) {
            let start = |end: EventRef| {
                let time = if end == at { entry.start } else { index.entry(end)?.start };
                Ok::<_, Error>(End { lane: end.lane, time })
            };
            all.arrows.insert(Arrow { kind: "launch", from: start(call)?, to: start(work)? });
        }
        let exchanges =
            matched.iter().flatten().flat_map(|talks| talks.of_event(index, at.lane, &entry));
        let messages = exchanges.filter(|(own, ..)| matches!(own.part, Part::Send | Part::Receive));
        for (.., parties) in messages.take(MAX_ARROWS + 1) {
            if let Some((send, receive)) = parties[0].event(index)?.zip(parties[1].event(index)?) {
                let from = End { lane: send.0.lane, time: send.1.start };
                all.arrows.insert(Arrow {
                    kind: "message",
                    from,
                    to: End { lane: receive.0.lane, time: receive.1.end },
                });
            }
        }
        if all.arrows.len() > MAX_ARROWS {
            return too_many();
        }
    }
    Ok(all)
}
