//! The trace does not depend on threads, memory or compression.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::converter::Converter;
use super::job::Job;
use super::require_none;
use crate::process;

const TINY_MEMORY: &str = "--memory=1M";

pub fn check(job: &Job, converter: &Converter, reference: &Path) -> Result<()> {
    let mut variants: Vec<(&str, &[PathBuf], &[&str], &str)> = vec![
        ("one thread", &job.exports, &["--jobs=1"], "out.prv"),
        ("two threads", &job.exports, &["--jobs=2"], "out.prv"),
        ("five threads", &job.exports, &["--jobs=5"], "out.prv"),
        ("tiny memory", &job.exports, &[TINY_MEMORY], "out.prv"),
        ("gzip output", &job.exports, &["--jobs=5"], "out.prv.gz"),
    ];
    if !job.packed.is_empty() {
        variants.push(("xz input", &job.packed, &[], "out.prv"));
    }

    let mut faults = Vec::new();
    for (name, inputs, options, output) in variants {
        let folder = job.folder(name)?;
        let prv = converter.convert(inputs, options, &folder.join(output))?.prv;
        if output.ends_with(".gz") {
            // `gzip` would also take several members; the checker does not.
            let breaches = wakeline_prv_check::check_only(&prv).err().unwrap_or_default();
            faults.extend(breaches.iter().map(|breach| format!("{name}: {breach}")));
            process::run(Command::new("gzip").arg("-d").arg(&prv))?;
        }
        for extension in ["prv", "pcf", "row"] {
            let found = fs::read(folder.join("out").with_extension(extension))?;
            let expected = fs::read(reference.with_extension(extension))?;
            if found != expected {
                let same = found.iter().zip(&expected).take_while(|(a, b)| a == b);
                let line = 1 + same.filter(|(byte, _)| **byte == b'\n').count();
                faults.push(format!("{name}: the .{extension} differs from line {line}"));
            }
        }
        fs::remove_dir_all(folder)?;
    }
    require_none(&faults)
}
