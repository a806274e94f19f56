//! Finds the call behind GPU work or a wait, among events in order of correlation id.

use wakeline_model::{Event, Kind, Record, TrackId};

/// An id's calls, then all that may belong to them.
#[inline]
pub fn by_correlation(record: Record<'_>) -> (i64, i64) {
    let follows = record.event.kind() != Kind::CudaApi;
    (i64::from(record.event.tag) << 1 | i64::from(follows), record.event.start)
}

/// The calls of the latest id, each with its thread and with what the caller keeps of it.
pub struct Calls<T>(Vec<(Event, TrackId, T)>);

impl<T> Default for Calls<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Calls<T> {
    /// A driver call inside a runtime call can have the same id; the outer one counts.
    #[inline]
    pub fn add(&mut self, call: Event, thread: TrackId, kept: T) {
        match self.0.last() {
            Some((other, ..)) if other.tag != call.tag => self.0.clear(),
            Some((outer, its, _)) if *its == thread && outer.end >= call.end => return,
            _ => {}
        }
        self.0.push((call, thread, kept));
    }

    /// Ids are not unique: of several calls, it is the last that began in time.
    #[inline]
    pub fn find(&self, event: &Event) -> Option<&(Event, TrackId, T)> {
        let began = self.0.partition_point(|(call, ..)| call.start <= event.start);
        self.0.get(began.saturating_sub(1)).filter(|(call, ..)| call.tag == event.tag)
    }
}
