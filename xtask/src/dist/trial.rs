//! Runs `demo`, `record` and `view` of an installed program, and looks at what they give.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::room::Room;
use super::tarball::programs;
use super::toolchain::{GLIBC, Toolchain};
use super::{elf, text};
use crate::mpi;
use crate::viewer::{Viewer, list};

/// What `xtask/programs/installed.c` does, and how often.
const EVENTS: [(&str, u32); 8] = [
    ("nvtx WHERE name = 'step'", 3),
    ("nvtx WHERE name = 'inner' AND domain = 'Function'", 3),
    ("nvtx WHERE name = 'child' AND domain IS NOT 'Function'", 1),
    ("osrt WHERE name = 'pthread_join'", 1),
    ("osrt WHERE name = 'usleep' AND duration_ns BETWEEN 19e6 AND 10e9", 1),
    ("file_access WHERE name LIKE '%/written' AND bytes = 5", 1),
    ("file_access WHERE name = 'written' AND operation = 'Metadata'", 1),
    ("openmp WHERE name = 'parallel'", 1),
];

pub struct Installed<'a> {
    room: &'a Room,
    program: PathBuf,
}

impl<'a> Installed<'a> {
    pub fn new(room: &'a Room, prefix: &Path) -> Self {
        Self { room, program: prefix.join("bin/wakeline") }
    }

    pub fn output(&self, line: &str) -> Result<String> {
        text(self.room.command(&self.program)?.args(line.split_whitespace()))
    }

    fn expect(&self, recording: &str, (rows, expected): (&str, u32)) -> Result<()> {
        let (query, mut sql) =
            (format!("SELECT count(*) FROM {rows}"), self.room.command(&self.program)?);
        let printed = text(sql.args(["sql", "--format=csv", &query, recording]))?;
        let count = printed.lines().last().unwrap_or_default();
        ensure!(count == expected.to_string(), "{query} gives {count}, not {expected}");
        Ok(())
    }

    fn demo(&self) -> Result<()> {
        let verdict = self.output("demo")?;
        ensure!(verdict.contains("Rank 5"), "the demo's slow GPU is not named:\n{verdict}");
        Ok(())
    }

    /// Gives the system, as the recorded program saw it.
    fn record(&self, toolchain: &Toolchain) -> Result<String> {
        toolchain.compile_trial(&self.room.path("installed"))?;
        let system = self.output(
            "record -o run -t default,pthread,openmp,cublas --osrt-threshold 0 -- ./installed",
        )?;
        EVENTS.into_iter().try_for_each(|events| self.expect("run.wakeline", events))?;
        self.output("convert -o run.folded run.wakeline")?;
        let stacks = fs::read_to_string(self.room.path("run.folded"))?;
        ensure!(stacks.contains(";main;outer;inner "), "no sample has its callers:\n{stacks}");
        Ok(system.trim_end().into())
    }

    fn view(&self) -> Result<()> {
        let launcher = self.room.launcher(&self.program)?;
        let viewer = Viewer::start(&launcher, &self.room.path("index"), &["run.wakeline"])?;
        let page = String::from_utf8(viewer.page()?)?;
        ensure!(page.contains("<script") && page.contains("canvas"), "the page is not built in");
        let run = viewer.ask("trace", json!({}))?["runs"][0].take();
        let lanes = list(&run["nodes"]).iter().flat_map(|node| list(&node["lanes"]));
        // At this level, the first tile holds a minute.
        let tiles: Vec<_> = lanes.map(|lane| json!([lane["id"], 0])).collect();
        let answer = viewer.post("tiles", &json!({ "run": 0, "level": 28, "tiles": tiles }), "")?;
        ensure!(String::from_utf8_lossy(&answer).contains("\"step\""), "no tile shows the range");
        Ok(())
    }
}

pub fn run(toolchain: &Toolchain, room: &Room, prefix: &Path) -> Result<String> {
    let installed = Installed::new(room, prefix);
    for program in programs(&prefix.join("bin"))? {
        text(room.command(&program)?.arg("--help"))?;
    }
    installed.demo().context("demo")?;
    let system = installed.record(toolchain).context("record")?;
    installed.view().context("view")?;
    Ok(system)
}

/// After [`run`]. It runs outside the room, which may have no MPI.
pub fn over_mpi(room: &Room, prefix: &Path) -> Result<()> {
    let line = ["efficiency", "--format=json", "wakeline-demo"];
    let expected = Installed::new(room, prefix).output(&line.join(" "))?;
    for launcher in mpi::LAUNCHERS {
        let mut team = mpi::launch(launcher, 2, &prefix.join("bin/wakeline-mpi"));
        let found = text(team.current_dir(room.path(".")).args(line))?;
        ensure!(found == expected, "under {launcher}, wakeline-mpi gives:\n{found}");
    }
    Ok(())
}

/// Also checks the programs and the probes that they have unpacked, in a room with the old glibc.
pub fn run_release(toolchain: &Toolchain, room: &Room, prefix: &Path) -> Result<String> {
    let system = run(toolchain, room, prefix)?;
    ensure!(system.starts_with(&format!("glibc {GLIBC},")), "it ran on {system}");
    let mut files = Vec::new();
    for version in fs::read_dir(room.path("home/.cache/wakeline/probes"))? {
        let unpacked = fs::read_dir(version?.path())?.flatten().map(|entry| entry.path());
        files.extend(unpacked.filter(|path| path.is_file()));
    }
    ensure!(!files.is_empty(), "no probe was unpacked");
    files.extend(programs(&prefix.join("bin"))?);
    files.iter().try_for_each(|file| elf::check(toolchain, file))?;
    Ok(format!("{system}, {} ELF files", files.len()))
}

/// After [`run`], records a script that opens the demo. Gives Python's version and the module's file.
pub fn python(room: &Room, prefix: &Path) -> Result<(String, PathBuf)> {
    const SCRIPT: &str = "\
import pathlib, platform, wakeline
def explore(): assert len(wakeline.open('wakeline-demo').stats('cuda_gpu_kern_sum')) > 1
explore()
print(platform.python_version(), *pathlib.Path(wakeline.__file__).parent.glob('*.so'), end='')";
    fs::write(room.path("script.py"), SCRIPT)?;
    let (installed, python) = (Installed::new(room, prefix), prefix.join("bin/python"));
    let printed = installed
        .output(&format!("record -o python -t python -- {} script.py", python.display()))?;
    installed.expect("python.wakeline", ("nvtx WHERE name LIKE '%explore%'", 1))?;
    let (version, module) =
        printed.split_once(' ').context("the package has no compiled module")?;
    Ok((version.into(), module.into()))
}
