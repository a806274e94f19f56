//! Clocks are compared between hosts, whichever ranks are recorded.

use super::check;
use super::launch::{Mpi, recorder};
use crate::support::{Kind, Lab, build};

fn elsewhere() -> String {
    let library = build::with("cc", "mpi/elsewhere.c", Some("elsewhere.so"), &["-shared", "-fPIC"]);
    format!("env LD_PRELOAD={library} {}", recorder())
}

/// Runs a rank under each prefix, and gives how many clock readings there are.
fn run(mpi: Mpi, lab: &Lab, prefixes: [&str; 3]) -> usize {
    let ranks = prefixes.map(|prefix| format!("-n 1 {prefix} {}", mpi.scene("ring")));
    mpi.launch(lab, &ranks.join(" : ")).of(Kind::ClockReading).len()
}

#[test]
fn a_host_whose_clock_is_off_is_aligned_by_measurement() {
    for mpi in Mpi::DEBIAN {
        let lab = Lab::new();
        assert_eq!(run(mpi, &lab, [&recorder(), &elsewhere(), &elsewhere()]), 4);
        assert_eq!(lab.info()["alignment"], "measured");
        let clock = &check::efficiency(&lab)["clocks"][1];
        let [offset, bound] = ["offset_ns", "bound_ns"].map(|key| clock[key].as_i64().unwrap());
        // The hosts' monotonic clocks are one, so the truth is known.
        assert!(
            (offset + 100_000_000_000).abs() <= bound + 10_000 && bound < 100_000_000,
            "{clock}"
        );
        check::all(&lab, 3);
    }
}

#[test]
fn ranks_that_are_not_recorded_keep_nobody_waiting() {
    let (here, there) = (recorder(), elsewhere());
    let [some_here, some_there] = [&here, &there].map(|line| format!("{line} --ranks 1-2"));
    let without_mpi = format!("{here} -t nvtx");
    let cases = [
        ([&here[..], "", &there], 4),
        (["", &here, &there], 0),
        ([&some_here, &some_here, &some_there], 4),
        ([&here, &without_mpi, &there], 4),
    ];
    for (index, (prefixes, readings)) in cases.into_iter().enumerate() {
        let lab = Lab::new();
        assert_eq!(run(Mpi::DEBIAN[index % 2], &lab, prefixes), readings, "{prefixes:?}");
    }
}
