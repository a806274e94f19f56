//! Installs the stand-in for `nsys`, and writes reports that it can export.

use std::fs;

use super::{Sandbox, tagged};

/// What the stand-in does with a report.
#[derive(Clone, Copy, Debug)]
pub enum Behaviour {
    Export,
    /// Leaves part of an export, complains of "a newer version" and exits with 1.
    Fail,
    /// Exits with 0 all the same.
    WriteNothing,
    /// Leaves part of an export, writes its pid to `../nsys.log.blocked` and waits.
    Block,
    /// Exports once a second call has begun.
    AwaitAnother,
}

impl Sandbox {
    pub fn with_nsys() -> Self {
        let sandbox = Self::new();
        sandbox.install_nsys("../bin/nsys");
        sandbox
    }

    pub fn install_nsys(&self, name: &str) -> &Self {
        // Not a copy: a file just written cannot be run while another test's fork holds it open.
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/support/nsys.sh");
        std::os::unix::fs::symlink(script, self.place(name)).unwrap();
        self
    }

    /// Writes a report whose export is `tagged` with `kernel`.
    pub fn report(&self, name: &str, kernel: &str, behaviour: Behaviour) -> &Self {
        let export = self.export("../payload", |e| tagged(e, kernel)).take("../payload");
        let heading = format!("NVIDIA Tegra Profiler Report {behaviour:?}\n");
        self.write(name, [heading.as_bytes(), &export].concat())
    }

    /// The command line of each export so far.
    pub fn nsys_calls(&self) -> Vec<String> {
        let log = fs::read_to_string(self.path("../nsys.log")).unwrap_or_default();
        log.lines().map(str::to_owned).collect()
    }
}
