//! Reads and writes Paraver traces. `docs/reference/paraver.md` describes the result.

mod describe;
mod dictionary;
mod fixed_values;
mod key_map;
mod notes;
mod objects;
mod pcf;
mod read;
mod records;
mod text;
mod types;
mod usage;
mod values;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wakeline_model::{Domain, Job, Names, Timeline};

use dictionary::Dictionary;
pub use objects::row_label;
pub use read::{Room, Trace, label_files};
use text::Snippet;
pub use text::Text;
pub use usage::Usage;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Style {
    /// Label every host thread `THREAD 1.task.row`.
    pub hide_thread_names: bool,
    /// Types for the push/pop ranges of some domains.
    domain_types: BTreeMap<Domain, u32>,
}

impl Style {
    /// The error says why the type cannot be used.
    pub fn set_domain_type(&mut self, domain: Domain, number: u32) -> Result<(), String> {
        let is_fixed = types::Fixed::ALL.iter().any(|fixed| fixed.about().0 == number);
        if !(1..1 << 31).contains(&number) {
            return Err(format!("event type {number} is not from 1 to 2147483647"));
        }
        if is_fixed || self.domain_types.values().any(|&other| other == number) {
            return Err(format!("event type {number} already has another meaning"));
        }
        self.domain_types.insert(domain, number);
        Ok(())
    }
}

pub struct Writer<'a> {
    job: &'a Job,
    timeline: &'a Timeline,
    style: &'a Style,
    dictionary: Dictionary<'a>,
    /// For each track, `:cpu:application:task:thread:`.
    objects: Vec<Snippet>,
}

impl<'a> Writer<'a> {
    pub fn new(
        job: &'a Job,
        timeline: &'a Timeline,
        names: &'a Names,
        usage: Usage,
        style: &'a Style,
    ) -> Self {
        let object = |at: &wakeline_model::RowPosition| {
            Snippet::new(format_args!(":0:1:{}:{}:", at.task + 1, at.row + 1))
        };
        let objects = timeline.positions.iter().map(object).collect();
        let foreign = &job.sources[0].foreign_types;
        let mut dictionary = Dictionary::new(usage, names, (&timeline.domains, foreign), style);
        if !timeline.is_cut {
            let (number, label, _) = types::Fixed::Origin.about();
            dictionary.declare(types::Slot::Fixed(types::Fixed::Origin), number, label.into());
        }
        Self { job, timeline, style, dictionary, objects }
    }
}
