//! The bytes that an NCCL kernel moves. Grouped calls share one kernel, which starts after them.

use wakeline_model::Record;
use wakeline_model::detail::{Attribute, Value};

use crate::view::View;

/// The calls of one thread since its last NCCL kernel.
#[derive(Default)]
pub struct MessageSizes {
    bytes: Option<u64>,
    communicator: Option<Value>,
    /// Each communicator gets its own kernel, and nothing says which is whose.
    is_mixed: bool,
}

impl MessageSizes {
    pub fn add(&mut self, range: Record<'_>, view: &View<'_>) {
        if range.words.is_empty() || view.domains[range.event.tag as usize].name() != "NCCL" {
            return;
        }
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

    pub fn take(&mut self) -> Option<u64> {
        let Self { bytes, is_mixed, .. } = std::mem::take(self);
        bytes.filter(|_| !is_mixed)
    }
}
