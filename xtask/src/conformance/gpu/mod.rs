//! Feeds published readings of real GPUs to the stand-in for NVML. `wakeline top` must then show
//! what `nvidia-smi` showed, and what nvitop and gpustat show on the same library.

mod feed;
mod monitors;

use std::fs;
use std::path::Path;
use std::process::{Child, Command};

use anyhow::{Result, ensure};
use wakeline_nvml_stand_in::StandIn;

use super::{Report, require_none};
use crate::corpus::Corpus;
use crate::gpu::compare::{Comparison, Strictness, compare};
use crate::gpu::{self, smi};
use monitors::Monitors;

/// Fewer would mean that a capture's fields were not found.
const LEAST_READINGS: usize = 20;

/// Returns whether every check passed.
pub fn run(corpus: &Corpus, wakeline: &Path) -> Result<bool> {
    let (monitors, captures) = (Monitors::install()?, captures(&corpus.path("nvidia-smi"))?);
    let mut passed = true;
    for (name, mut gpus) in captures {
        let _processes = Sleepers::stand_for(&mut gpus)?;
        let stand_in = StandIn::new(&feed::machine(&gpus))?;
        let mut report = Report::default();
        let ours = gpu::sample(gpu::top(wakeline).env("LD_LIBRARY_PATH", stand_in.folder()));
        if let Some(ours) = report.record("top", ours) {
            let comparisons = [
                (
                    "nvidia-smi",
                    Ok(compare(&ours, [&gpus, &gpus], Strictness::Exact)),
                    LEAST_READINGS,
                ),
                ("nvitop", monitors.nvitop(&ours, &stand_in), 8),
                ("gpustat", monitors.gpustat(&ours, &stand_in), 4),
            ];
            for (other, comparison, least) in comparisons {
                let agreed = report
                    .record(other, comparison.and_then(|found| require_agreement(&found, least)));
                report.notes.extend(agreed.map(|count| format!("{count} equal {other}'s")));
            }
        }
        report.print(&name);
        passed &= report.failures.is_empty();
    }
    Ok(passed)
}

fn require_agreement(comparison: &Comparison, least: usize) -> Result<usize> {
    require_none(&comparison.differences)?;
    ensure!(comparison.agreed >= least, "only {} readings were compared", comparison.agreed);
    Ok(comparison.agreed)
}

/// A text file holds the output of several commands, each under a heading.
fn captures(folder: &Path) -> Result<Vec<(String, Vec<smi::Gpu>)>> {
    let mut all = Vec::new();
    for path in crate::corpus::list(folder)? {
        let (name, text) =
            (path.file_stem().unwrap_or_default().to_string_lossy(), fs::read_to_string(&path)?);
        if path.extension().is_some_and(|end| end == "xml") {
            all.push((name.into(), smi::parse_xml(&text)?));
            continue;
        }
        for (index, after) in text.split("# $ nvidia-smi -q\n").skip(1).enumerate() {
            all.push((
                format!("{name}/{index}"),
                smi::parse_text(after.split("\n# ").next().unwrap_or("")),
            ));
        }
    }
    ensure!(!all.is_empty(), "{folder:?} holds no output of nvidia-smi");
    Ok(all)
}

/// The other monitors leave out processes that do not exist.
struct Sleepers(Vec<Child>);

impl Sleepers {
    fn stand_for(gpus: &mut [smi::Gpu]) -> Result<Self> {
        let mut sleepers = Self(Vec::new());
        let is_pid = |path: &str| {
            path.starts_with("processes/")
                && smi::PID.split(' ').any(|leaf| path.rsplit('/').next() == Some(leaf))
        };
        for (_, pid) in gpus.iter_mut().flat_map(|gpu| &mut gpu.0).filter(|(path, _)| is_pid(path))
        {
            let child = Command::new("sleep").arg("600").spawn()?;
            *pid = child.id().to_string();
            sleepers.0.push(child);
        }
        Ok(sleepers)
    }
}

impl Drop for Sleepers {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|child| _ = child.kill().and_then(|()| child.wait()));
    }
}
