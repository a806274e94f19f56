//! A page of the events table: the rows around an anchor, however far down that is.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};
use wakeline_engine::Context;
use wakeline_model::text::natural_order;
use wakeline_model::{Error, Result};

use super::scope::{Filter, Scope, TraceEvent};
use crate::app::App;
use crate::index::items::Entry;
use crate::index::{EventRef, Index};

const MAX_ROWS: usize = 500;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Sort {
    Start,
    Duration,
    Name,
    Row,
}

#[derive(Deserialize)]
pub struct Request {
    #[serde(flatten)]
    scope: Scope,
    #[serde(flatten)]
    filter: Filter,
    sort: Sort,
    descending: bool,
    anchor: Option<EventRef>,
    before: u16,
    after: u16,
}

#[derive(Serialize)]
pub struct Page<'a> {
    total: u64,
    position: u64,
    events: Vec<TraceEvent<'a>>,
}

type Key = (i64, i64, EventRef);

/// The least few of all that it is offered, and how many those were.
struct Least<T> {
    kept: BinaryHeap<T>,
    room: usize,
    offered: u64,
}

impl<T: Ord> Least<T> {
    fn new(room: u16) -> Self {
        Self { kept: BinaryHeap::new(), room: room.into(), offered: 0 }
    }

    #[inline]
    fn offer(&mut self, item: T) {
        self.offered += 1;
        if self.kept.len() < self.room {
            self.kept.push(item);
        } else if let Some(mut greatest) = self.kept.peek_mut().filter(|greatest| item < **greatest)
        {
            *greatest = item;
        }
    }

    fn merge(&mut self, other: Self) {
        self.offered += other.offered - other.kept.len() as u64;
        other.kept.into_iter().for_each(|item| self.offer(item));
    }
}

fn name_order(index: &Index) -> Vec<u32> {
    let mut names: Vec<_> = index.names().zip(0..).collect();
    names.sort_unstable_by(|a, b| natural_order(a.0.as_bytes(), b.0.as_bytes()).then(a.0.cmp(b.0)));
    let mut places = vec![0; names.len()];
    names.iter().zip(0..).for_each(|(&(_, id), place): (&(_, usize), _)| places[id] = place);
    places
}

pub fn answer<'a>(app: &'a App, context: &Context, request: Request) -> Result<Page<'a>> {
    let Request { scope, filter, sort, descending, anchor, before, after } = request;
    if usize::from(before) + usize::from(after) > MAX_ROWS {
        return Err(Error::usage(
            format!("more than {MAX_ROWS} rows were asked for"),
            "ask for fewer",
        ));
    }
    let shown = app.run(scope.interval.run)?;
    let index = &shown.index;
    let names = if sort == Sort::Name {
        &shown.name_order.get_or_init(|| name_order(index))[..]
    } else {
        &[]
    };
    let key = |at: EventRef, entry: &Entry| -> Key {
        let first = match sort {
            Sort::Start => entry.start,
            Sort::Duration => entry.ns(),
            Sort::Name => names[entry.name.0 as usize].into(),
            Sort::Row => index.lanes[at.lane as usize].node.into(),
        };
        (if descending { -first } else { first }, entry.start, at)
    };
    let anchor = anchor.map(|at| index.entry(at).map(|entry| key(at, &entry))).transpose()?;
    let start = || (Least::new(before), Least::new(after));
    let place = (&index.lanes_below(&scope.nodes)[..], &scope.interval.range());
    let parts =
        filter.sieve(shown).scan(context, place, start, |(earlier, later), at, entry| {
            let key = key(at, entry);
            if Some(key) < anchor { earlier.offer(Reverse(key)) } else { later.offer(key) }
        })?;
    let (mut earlier, mut later) = start();
    for part in parts {
        earlier.merge(part.0);
        later.merge(part.1);
    }
    let (total, position) =
        (earlier.offered + later.offered, earlier.offered - earlier.kept.len() as u64);
    let mut keys: Vec<_> = earlier.kept.into_iter().map(|key| key.0).chain(later.kept).collect();
    keys.sort_unstable();
    let events =
        keys.into_iter().map(|(.., at)| TraceEvent::at(index, at)).collect::<Result<_>>()?;
    Ok(Page { total, position, events })
}
