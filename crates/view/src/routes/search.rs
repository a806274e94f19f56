//! The next or the previous event with some text in its name.

use serde::{Deserialize, Serialize};
use wakeline_engine::Context;
use wakeline_model::Result;

use super::scope::{Filter, Time, TraceEvent};
use crate::app::App;
use crate::index::EventRef;

#[derive(Deserialize)]
pub struct Request {
    run: usize,
    #[serde(default)]
    nodes: Vec<u32>,
    text: String,
    backwards: bool,
    time: Time,
    after: Option<EventRef>,
}

#[derive(Default, Serialize)]
pub struct Found<'a> {
    event: Option<TraceEvent<'a>>,
    wrapped: bool,
}

pub fn answer<'a>(app: &'a App, context: &Context, request: Request) -> Result<Found<'a>> {
    let Request { run, nodes, text, backwards, time, after } = request;
    let index = &app.run(run)?.index;
    let (sieve, lanes) = (Filter::of_text(text).sieve(app.run(run)?), index.lanes_below(&nodes));
    if sieve.is_shut() {
        return Ok(Found::default());
    }
    // Backwards is forwards with all numbers negated.
    let sign = if backwards { -1 } else { 1 };
    let key =
        |start: i64, at: EventRef| [start, at.lane.into(), at.index.into()].map(|part| part * sign);
    let (first, last) =
        if backwards { (-index.last, -index.first) } else { (index.first, index.last) };
    let bound = match after {
        Some(at) => key(index.entry(at)?.start, at),
        None => [time.ns() * sign, i64::MIN, 0],
    };
    for (bound, last, wrapped) in
        [(bound, last, false), ([first, i64::MIN, 0], bound[0].min(last), true)]
    {
        // In growing steps, so that a match nearby is found without reading much.
        let (mut from, mut width) = (bound[0].max(first), ((index.last - index.first) >> 12) + 1);
        while from <= last {
            let time = if backwards { 1 - from - width..1 - from } else { from..from + width };
            let nearest = sieve.scan(
                context,
                (&lanes, &time),
                || None,
                |best, at, entry| {
                    let own = (key(entry.start, at), at);
                    if own.0 > bound && best.is_none_or(|best| own < best) {
                        *best = Some(own);
                    }
                },
            )?;
            if let Some((_, at)) = nearest.into_iter().flatten().min() {
                return Ok(Found { event: Some(TraceEvent::at(index, at)?), wrapped });
            }
            (from, width) = (from + width, width * 8);
        }
    }
    Ok(Found::default())
}
