//! The file of a profile, which is written anew each time so that it does not grow.

use wakeline_model::Loss;
use wakeline_wire::events::Value;
use wakeline_wire::{DEFINITIONS, Kind, pack_records};

use super::Journal;
use crate::profile::Profile;

const MAX_DEFINITION_BYTES: usize = 4 << 20;
/// A thousand ranks must not replace their files each second for days.
const INTERVAL_NS: (i64, i64) = (500_000_000, 60_000_000_000);

pub struct Totals {
    pub profile: Profile,
    /// Their chunks.
    definitions: Vec<u8>,
    began: i64,
    pub due: i64,
}

impl Journal {
    pub fn keep_only_totals(&mut self) {
        let (profile, began) = (Profile::new(self.now), self.now);
        self.totals =
            Some(Box::new(Totals { profile, definitions: Vec::new(), began, due: began }));
        self.define(Kind::Holds, b"", &[Value::Integer(Kind::CallPath as i64)]);
        // For commands that find no events in it.
        let sentence =
            b"this is a profile, with totals by call path and no timeline: use `wakeline stats`";
        self.define(Kind::Message, sentence, &[]);
    }

    pub(super) fn pack_definitions(&mut self) -> Vec<u8> {
        let records = self.definitions.count();
        let (plain, span) = self.definitions.take();
        let packed = (records > 0).then(|| pack_records(DEFINITIONS, records, span, &plain).ok());
        packed.flatten().unwrap_or_default()
    }

    pub(super) fn write_totals(&mut self) {
        let Some(mut totals) = self.totals.take() else { return };
        if totals.profile.has_merged_paths() {
            self.warn(
                "the profile has too many or too deep paths: some are summed up or cut short"
                    .into(),
            );
        }
        if totals.definitions.len() > MAX_DEFINITION_BYTES {
            self.warn(
                "the profile has too many threads or processes: later ones have no names".into(),
            );
            self.is_at_limit = true;
        }
        totals.definitions.extend(self.pack_definitions());
        self.lose(Loss::Unfinished, std::mem::take(&mut totals.profile.unfinished));
        self.lose(Loss::MergedPolls, std::mem::take(&mut totals.profile.merged_polls));
        for (key, (total, _)) in self.losses.clone() {
            self.define(Kind::Loss, key.as_bytes(), &[Value::Integer(total)]);
        }
        let losses = self.pack_definitions();
        let paths = totals.profile.pack(self.now).map_err(|error| error.to_string());
        let written = paths.and_then(|paths| {
            self.sink.replace(&[&totals.definitions[..], &losses, &paths].concat())
        });
        written.unwrap_or_else(|cause| self.warn(cause));
        self.written = totals.profile.events;
        totals.due =
            self.now + ((self.now - totals.began) / 100).clamp(INTERVAL_NS.0, INTERVAL_NS.1);
        self.totals = Some(totals);
    }
}
