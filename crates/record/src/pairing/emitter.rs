//! Turns paired records into the events of a recording.

use wakeline_model::Loss;
use wakeline_pool::{Label, Name, Op, Owner, Place, Pool, Record, Value};
use wakeline_wire::Kind;
use wakeline_wire::events::{self, Event, UNFINISHED};

use crate::clock::Clock;
use crate::counters::Readings;
use crate::functions::Functions;
use crate::journal::{Journal, Text};

/// How far a foreign clock may stray from the run before its time is taken for damage.
const SLACK_NS: i64 = 60_000_000_000;

/// Times are ticks, unless they are `i64`.
pub trait Output {
    fn time(&self, ticks: u64) -> i64;
    /// The values are those of `ending`, if there is one.
    fn span(
        &mut self,
        owner: Owner,
        record: Record<'_>,
        ending: Option<Record<'_>>,
        span: (u64, u64),
        flags: u8,
    );
    fn unfinished(&mut self, owner: Owner, record: Record<'_>, start: u64, until: i64);
    fn unfinished_wait(&mut self, owner: Owner, wait: (Name, u64), until: i64);
    fn lose(&mut self, loss: Loss, count: u64);
}

pub struct Emitter<'a, D> {
    pub pool: Pool,
    pub clock: &'a Clock,
    pub began: i64,
    pub journal: &'a mut Journal,
    pub functions: &'a mut Functions,
    pub readings: &'a mut Readings,
    /// Gets the definitions.
    pub define: D,
    pub values: Vec<Text<'static>>,
}

impl<D: FnMut(&mut Journal, Owner, &Event<'_, &[u8]>)> Emitter<'_, D> {
    #[inline]
    fn emit(
        &mut self,
        owner: Owner,
        record: Record<'_>,
        valued: Record<'_>,
        ((start, end), ticks): ((i64, i64), Option<(u64, u64)>),
        flags: u8,
    ) {
        let (pool, kind) = (self.pool, record.kind());
        let name = match record.label() {
            Label::Text(text) => Some(text),
            Label::Name(name) => pool.text(name),
        };
        let Some((name, known)) = name.zip(Kind::of(kind)) else {
            return self.lose(Loss::Overwritten, 1);
        };
        if start < self.began - SLACK_NS || end > self.journal.now + SLACK_NS || end < start {
            return self.lose(Loss::Untimed, 1);
        }
        self.values.clear();
        if valued.value_count() > 0 {
            self.values.extend(valued.values().map(|value| match value {
                Value::Unknown => events::Value::Unknown,
                Value::Integer(number) => events::Value::Integer(number),
                Value::Real(number) => events::Value::Real(number),
                Value::Text(name) => {
                    pool.text(name).map_or(events::Value::Unknown, events::Value::Text)
                }
            }));
        }
        if known == Kind::Readings {
            return self.readings.add(owner, record);
        }
        // As the probe decides it. Lane 0 is that of calls.
        let is_region = || {
            record.op == Op::Push
                && Place::of(record.argument()).lane != 0
                && matches!(known, Kind::Range | Kind::Function)
        };
        if let Some(ticks) = ticks.filter(|_| self.readings.are_taken() && is_region()) {
            self.readings.attach(owner, ticks, &mut self.values);
        }
        let name = match (known, record.label()) {
            (Kind::Function, Label::Name(place)) => {
                self.functions.symbol(pool, owner.pid, place, self.journal)
            }
            _ => Some(name),
        };
        let Some(name) = name else { return };
        let event = Event {
            kind,
            pid: owner.pid,
            tid: owner.tid,
            name,
            start,
            end,
            flags,
            values: &self.values,
        };
        if known.is_definition() {
            (self.define)(self.journal, owner, &event);
        } else {
            self.journal.event(&event);
        }
    }
}

impl<D: FnMut(&mut Journal, Owner, &Event<'_, &[u8]>)> Output for Emitter<'_, D> {
    #[inline]
    fn time(&self, ticks: u64) -> i64 {
        self.clock.of_ticks(ticks)
    }

    #[inline]
    fn span(
        &mut self,
        owner: Owner,
        record: Record<'_>,
        ending: Option<Record<'_>>,
        span: (u64, u64),
        flags: u8,
    ) {
        let time = |time| {
            if record.op == Op::SpanNs { self.clock.of_monotonic(time) } else { self.time(time) }
        };
        self.emit(
            owner,
            record,
            ending.unwrap_or(record),
            ((time(span.0), time(span.1)), Some(span)),
            flags,
        );
    }

    fn unfinished(&mut self, owner: Owner, record: Record<'_>, start: u64, until: i64) {
        if self.journal.has_room_for_open_spans() {
            let start = self.time(start);
            self.emit(owner, record, record, ((start, until.max(start)), None), UNFINISHED);
        }
    }

    fn unfinished_wait(
        &mut self,
        Owner { pid, tid, .. }: Owner,
        (name, start): (Name, u64),
        until: i64,
    ) {
        let (kind, start) = (Kind::OsCall as u8, self.time(start));
        if let Some(name) = self.pool.text(name).filter(|_| (self.began..=until).contains(&start)) {
            self.journal.event(&Event {
                kind,
                pid,
                tid,
                name,
                start,
                end: until,
                flags: UNFINISHED,
                values: &[],
            });
        }
    }

    #[inline]
    fn lose(&mut self, loss: Loss, count: u64) {
        if count > 0 {
            self.journal.lose(loss, count);
        }
    }
}
