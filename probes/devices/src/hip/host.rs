//! HIP's calls, and ROCTx's ranges.

use std::collections::BTreeMap;
use std::sync::Mutex;

use wakeline_probe::{Event, Kind, Lane, define, end, instant, intern, lock, start};

use super::abi::{ENTER, EXIT, Marker};
use super::{Record, Tracer};
use crate::calls;
use crate::support::text;

/// These only read a variable, and frameworks call them many times for each launch.
const TRIVIAL: [&str; 5] = [
    "hipGetDevice",
    "hipGetDeviceCount",
    "hipGetLastError",
    "hipPeekAtLastError",
    "hipDeviceGetAttribute",
];

/// Our ids of the open ranges that any thread may end, by ROCTx's.
static RANGES: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());

impl Tracer {
    fn function(&self, record: Record) -> &'static str {
        let (mut name, mut len) = (std::ptr::null(), 0);
        // SAFETY: it gives a constant string, or leaves the null.
        unsafe {
            (self.sdk.name)(record.kind, record.operation, &mut name, &mut len);
            str::from_utf8(text(name)).unwrap_or_default()
        }
    }

    pub fn call(&self, record: Record) {
        match (self.function(record), record.phase) {
            (name, _) if TRIVIAL.contains(&name) => {}
            (name, ENTER) => {
                _ = calls::enter(intern(name.as_bytes()), record.correlation, calls::launches(name))
            }
            _ => calls::leave_innermost(),
        }
    }

    pub fn marker(&self, record: Record) {
        let marker = Marker(record.payload);
        // SAFETY: the functions that get here with it have a string first.
        let event =
            |kind, values| Event::with_text(kind, unsafe { text(marker.message()) }, values);
        let is_chosen = [true.into()];
        match (self.function(record), record.phase) {
            ("roctxMarkA", ENTER) => instant(event(Kind::Mark, &[])),
            ("roctxRangePushA", ENTER) => _ = Lane::RANGES.push(event(Kind::Range, &[])),
            ("roctxRangePop", ENTER) => _ = Lane::RANGES.pop(&[]),
            ("roctxRangeStartA", EXIT) => {
                _ = lock(&RANGES).insert(marker.new_range(), start(event(Kind::FreeRange, &[])))
            }
            ("roctxRangeStop", ENTER) => {
                lock(&RANGES).remove(&marker.range()).into_iter().for_each(|id| end(id, &[]))
            }
            ("roctxNameOsThread", ENTER) => define(event(Kind::ThreadName, &is_chosen)),
            _ => {}
        }
    }
}
