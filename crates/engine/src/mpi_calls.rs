//! Finds the calls in the rows of the MPI tables: one call can have a row for each request.

use rustc_hash::FxHashMap;
pub use wakeline_matching::messages::Operation;
use wakeline_model::detail::MpiClass;
use wakeline_model::{Event, NameId, Names, TrackId};

pub struct MpiCalls<'a> {
    names: &'a Names,
    operations: FxHashMap<NameId, Operation>,
    latest: FxHashMap<TrackId, (i64, i64, NameId)>,
}

impl<'a> MpiCalls<'a> {
    pub fn new(names: &'a Names) -> Self {
        Self { names, operations: FxHashMap::default(), latest: FxHashMap::default() }
    }

    /// What a row does, and whether it belongs to the call before it. Rows come in time order.
    pub fn classify(&mut self, row: &Event) -> (Operation, bool) {
        let of_call = || Operation::of_call(self.names.text(row.name));
        let operation = *self.operations.entry(row.name).or_insert_with(of_call);
        let call = (row.start, row.end, row.name);
        let repeats = self.latest.insert(row.track, call) == Some(call);
        let has_rows = row.tag == MpiClass::StartWait as u32 || operation == Operation::SendReceive;
        (operation, repeats && has_rows)
    }
}
