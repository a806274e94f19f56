//! OTF2 archives, against `docs/reference/otf2.md`.

mod files;
mod messages;
mod regions;
mod round_trip;
mod writing;

use wakeline_synth::otf2::Archive;

use crate::support::*;

impl Sandbox {
    /// Writes `run/traces.otf2`.
    fn otf2(&self, ranks: u64, build: impl FnOnce(&mut Archive)) -> &Self {
        let mut archive = Archive::new(ranks);
        build(&mut archive);
        archive.write(&self.place("run/traces.otf2")).unwrap();
        self
    }

    #[track_caller]
    pub fn json_of(&self, line: &str) -> serde_json::Value {
        serde_json::from_str(&self.run(&format!("{line} --format json")).exits(0).stdout).unwrap()
    }
}
