//! Compares a recording of `python/cuda_work.py` with other measurements. Each gives the differences.

use serde_json::Value;

/// Its rows are what is compared.
pub const REPORT: &str = "cuda_gpu_trace";

/// An event lies a little after its kernel, and some GPUs' timers tick only every 32 µs.
const SLACK_NS: f64 = 100_000.0;
const SLACK_SHARE: f64 = 0.01;

fn number(row: &Value, column: &str) -> f64 {
    row[column].as_f64().unwrap_or(f64::NAN)
}

fn is_kernel(row: &&Value) -> bool {
    row["Name"] == "spin"
}

fn near(what: String, ours: f64, theirs: f64) -> Option<String> {
    let agrees = (ours - theirs).abs() <= SLACK_NS + SLACK_SHARE * theirs;
    (!agrees).then(|| format!("{what}: {ours:.0} ns, not {theirs:.0}"))
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, ours: T, theirs: T) -> Option<String> {
    (ours != theirs).then(|| format!("{what}: {ours:?}, not {theirs:?}"))
}

/// `events` is what the program has printed.
pub fn against_events(rows: &[Value], events: &Value) -> Vec<String> {
    let (kernels, transfers): (Vec<_>, Vec<_>) = rows.iter().partition(is_kernel);
    let ends: Vec<_> = events["kernel_ends_ns"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_f64)
        .collect();
    let sizes = transfers.iter().map(|row| (number(row, "Bytes (MB)") * 1e6).round()).collect();
    let expected = vec![number(events, "bytes"); number(events, "transfers") as usize];
    let grids: Vec<_> = kernels.iter().map(|row| number(row, "GrdX") as usize).collect();
    let mut differences = Vec::new();
    differences.extend(same("bytes of the copies and the memset", sizes, expected));
    differences.extend(same("blocks of the kernels", grids, (1..=ends.len().max(1)).collect()));
    let end = |row| number(row, "Start (ns)") + number(row, "Duration (ns)");
    for at in 1..kernels.len().min(ends.len()) {
        let length = number(kernels[at], "Duration (ns)");
        differences.extend(near(format!("length of kernel {at}"), length, ends[at] - ends[at - 1]));
        differences.extend(near(
            format!("end of kernel {at}"),
            end(kernels[at]) - end(kernels[0]),
            ends[at],
        ));
    }
    differences
}

/// `theirs` is of another run, so only the kernels, which watch the clock, take the same time.
pub fn against_profile(ours: &[Value], theirs: &[Value]) -> Vec<String> {
    let mut differences = Vec::new();
    differences.extend(same("operations", ours.len(), theirs.len()));
    differences.extend(
        (!theirs.iter().any(|row| is_kernel(&row))).then(|| "the profile has no kernel".into()),
    );
    for (at, (ours, theirs)) in ours.iter().zip(theirs).enumerate() {
        for column in ["Name", "Bytes (MB)", "GrdX", "BlkX", "Reg/Trd"] {
            differences.extend(same(
                &format!("{column} of operation {at}"),
                &ours[column],
                &theirs[column],
            ));
        }
        if is_kernel(&theirs) {
            let [ours, theirs] = [ours, theirs].map(|row| number(row, "Duration (ns)"));
            differences.extend(near(format!("length of operation {at}"), ours, theirs));
        }
    }
    differences
}
