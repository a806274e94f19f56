//! The bytes that an NCCL kernel moves. Grouped calls share one kernel, which starts after them.

use wakeline_model::Record;
use wakeline_model::detail::{Attribute, Value};

use crate::view::View;

/// Where both tell of a kernel, the profiler plug-in knows better than NCCL's own ranges.
const DOMAINS: [&str; 2] = ["NCCL plug-in", "NCCL"];

/// The calls of one thread since its last NCCL kernel, by domain.
#[derive(Default)]
pub struct MessageSizes([Calls; DOMAINS.len()]);

#[derive(Default)]
struct Calls {
    bytes: Option<u64>,
    communicator: Option<Value>,
    /// Each communicator gets its own kernel, and nothing says which is whose.
    is_mixed: bool,
}

impl MessageSizes {
    pub fn add(&mut self, range: Record<'_>, view: &View<'_>) {
        let is_its = |&domain: &&str| view.domains[range.event.tag as usize].name() == domain;
        if !range.words.is_empty()
            && let Some(index) = DOMAINS.iter().position(is_its)
        {
            self.0[index].add(range, view);
        }
    }

    pub fn take(&mut self) -> Option<u64> {
        let calls = std::mem::take(&mut self.0).into_iter().find(|calls| calls.bytes.is_some())?;
        calls.bytes.filter(|_| !calls.is_mixed)
    }
}

impl Calls {
    fn add(&mut self, range: Record<'_>, view: &View<'_>) {
        let field = |part: &str| {
            let is_it =
                |field: &&Attribute| view.text(field.key).to_ascii_lowercase().contains(part);
            range.details::<Attribute>().iter().find(is_it).map(Attribute::value)
        };
        if let Some(Value::Integer(bytes @ 0..)) = field("message size") {
            let communicator = field("communicator id");
            self.is_mixed |= self.bytes.is_some() && communicator != self.communicator;
            self.bytes = Some(self.bytes.unwrap_or(0).saturating_add(bytes as u64));
            self.communicator = communicator;
        }
    }
}
