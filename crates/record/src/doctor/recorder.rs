//! What every recording needs: the probe, a clock, and readings of the GPUs.

use std::time::Duration;

use wakeline_gpu::Monitor;
use wakeline_model::words::{counted, path};
use wakeline_model::{Error, Result};

use super::Finding;
use crate::clock::has_steady_counter;
use crate::libraries::Libraries;
use crate::{Options, record};

pub fn examine() -> Vec<Finding> {
    let probe = match try_probe() {
        Ok(folder) => {
            Finding::works("probe", format!("a trial was recorded, with the libraries in {folder}"))
        }
        Err(error) => {
            let text = error.to_string();
            let (cause, remedy) = text.rsplit_once("\nhelp: ").unwrap_or((&text, ""));
            Finding::unavailable("probe", cause, remedy)
        }
    };
    let clock = match has_steady_counter() {
        true => Finding::works("clock", "the CPU's cycle counter"),
        false => Finding::limited(
            "clock",
            "clock_gettime, which makes an event two or three times as dear",
            "on x86-64, an administrator can choose the kernel's clocksource `tsc`",
        ),
    };
    let nvtx = Finding::works(
        "nvtx",
        "NVTX 3 is part of the programs that use it, and needs nothing here",
    );
    vec![probe, clock, nvtx]
}

fn try_probe() -> Result<String> {
    let folder = tempfile::tempdir().map_err(|error| {
        Error::request(format!("there is no temporary folder: {error}"), "set TMPDIR")
    })?;
    let command = ["/bin/sh", "-c", ":"].map(Into::into).into();
    let summary =
        record(&Options { command, output: folder.path().join("trial"), ..Options::default() })?;
    if summary.processes == 0 || !summary.status.success() {
        let remedy =
            "mount /proc, and build wakeline against a glibc that is no newer than this machine's";
        return Err(Error::request("the probe did not come up in /bin/sh", remedy));
    }
    Libraries::unpack().map(|libraries| path(libraries.folder()))
}

pub fn examine_gpus() -> Vec<Finding> {
    const TOPIC: &str = "gpu-metrics";
    let mut monitor = Monitor::start(wakeline_gpu::Options::default());
    let mut sample = monitor.sample(Duration::from_secs(5));
    if sample.devices.is_empty() {
        let detail = format!("no GPU was found: {}", sample.notes.join("; "));
        return vec![Finding::unavailable(
            TOPIC,
            detail,
            "run this on a node with GPUs, as with `srun --gpus=1 wakeline doctor`",
        )];
    }
    // Activity is measured between two samples.
    std::thread::sleep(Duration::from_millis(300));
    sample = monitor.sample(Duration::from_secs(5));
    let gpus = counted(sample.devices.len(), "GPU");
    vec![match sample.devices.iter().any(|device| device.sm_active_percent.is_some()) {
        true => Finding::works(TOPIC, format!("{gpus}, with SM and tensor activity")),
        false => Finding::limited(
            TOPIC,
            format!("{gpus}, without SM and tensor activity"),
            "NVIDIA's driver gives those without privileges from Hopper on",
        ),
    }]
}
