//! The comparisons of `cargo xtask gpu-check` pass on the stand-in, and fail when they should.

use serde_json::{Value, json};

use super::toolkit::{NEWEST, driver, folder_of};
use crate::support::{Lab, build};

#[path = "../../../../../xtask/src/gpu/timings.rs"]
mod timings;

#[test]
fn a_run_agrees_with_its_own_events_and_with_another() {
    let (lab, script) =
        (Lab::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/../../xtask/python/cuda_work.py"));
    let line = format!(
        "--cupti {} -e LD_LIBRARY_PATH={} {} {script}",
        NEWEST.cupti(),
        folder_of(&driver()),
        build::python()
    );
    let events: Value = serde_json::from_str(&lab.record(&line).outcome().stdout).unwrap();
    let ours = lab.table(timings::REPORT);
    lab.record(&line);
    let other = lab.table(timings::REPORT);
    assert_eq!(timings::against_events(&ours, &events), [""; 0]);
    assert_eq!(timings::against_profile(&ours, &other), [""; 0]);

    let kernel = ours.iter().rposition(|row| row["Name"] == "spin").unwrap();
    let copy = ours.iter().position(|row| row["Bytes (MB)"].is_number()).unwrap();
    let changed = |row: usize, column: &str, change: fn(f64) -> f64| {
        let mut rows = ours.clone();
        rows[row][column] = json!(change(rows[row][column].as_f64().unwrap()));
        rows
    };
    let wrong = [
        changed(kernel, "Duration (ns)", |ns| ns * 1.2),
        changed(kernel, "Duration (ns)", |ns| ns * 0.8),
        changed(kernel, "GrdX", |blocks| blocks + 1.0),
        changed(copy, "Bytes (MB)", |size| size * 2.0),
        ours[1..].to_vec(),
        Vec::new(),
    ];
    for rows in wrong {
        assert!(!timings::against_events(&rows, &events).is_empty());
        assert!(!timings::against_profile(&rows, &other).is_empty());
    }
    assert!(
        !timings::against_events(&changed(kernel, "Start (ns)", |ns| ns + 5e6), &events).is_empty()
    );
    assert!(!timings::against_profile(&[], &[]).is_empty());
}
