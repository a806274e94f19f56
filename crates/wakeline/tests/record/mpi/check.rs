//! Compares what the commands make of a recording with what its ranks wrote down.

use std::collections::BTreeSet;
use std::fs::read_to_string;

use serde_json::{Value, json};

use crate::support::{Lab, build};

fn sorted(lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    lines
}

/// The lines of one sort that the ranks wrote, without its name.
pub fn expected(lab: &Lab, sort: &str) -> Vec<String> {
    let files = (0..).map_while(|rank| read_to_string(lab.path(&format!("expected-{rank}"))).ok());
    let text: String = files.collect();
    sorted(text.lines().filter_map(|line| {
        Some(line.trim().strip_prefix(sort)?.split_whitespace().collect::<Vec<_>>().join(" "))
    }))
}

pub fn efficiency(lab: &Lab) -> Value {
    lab.json("efficiency --format json run.wakeline")["runs"][0].clone()
}

/// The metrics of what lies between `MPI_Init` and `MPI_Finalize`, where work was planted. How long
/// ranks take to start depends on the machine.
pub fn planted(lab: &Lab) -> Value {
    let rows = lab.table("mpi_event_trace");
    let times = |name: &str, column: &str| -> Vec<i64> {
        rows.iter()
            .filter(|row| row["Event"] == name)
            .filter_map(|row| row[column].as_i64())
            .collect()
    };
    let from = times("MPI_Init_thread", "End (ns)").into_iter().max().unwrap();
    let to = times("MPI_Finalize", "Start (ns)").into_iter().min().unwrap();
    lab.json(&format!("efficiency --format json --filter-time {from}/{to} run.wakeline"))["runs"][0]
        ["metrics"]
        .clone()
}

/// Each message has its line in Paraver, and both of its records in OTF2.
pub fn messages(lab: &Lab) {
    let wanted = expected(lab, "message");
    assert!(!wanted.is_empty());
    for output in ["run.prv", "run.otf2"] {
        let said = lab.run(&format!("convert -o {output} run.wakeline")).exits(0).stderr;
        let is_harmless = |line: &str| {
            line.contains("fruitless") || !line.contains("note: ") || !line.contains("MPI")
        };
        assert!(said.lines().all(is_harmless), "{said}");
    }
    let trace = read_to_string(lab.path("run.prv")).unwrap();
    let lines = trace.lines().filter_map(|line| {
        let fields: Vec<i64> = line.strip_prefix("3:")?.split(':').flat_map(str::parse).collect();
        Some(format!("{} {} {} {}", fields[2] - 1, fields[8] - 1, fields[13], fields[12]))
    });
    assert_eq!(sorted(lines), wanted);

    let printed = build::run(&mut lab.command_of("otf2-print", "-Werror run.otf2"));
    let sizes = |records: [&str; 2]| {
        let own = printed.lines().filter(|line| records.iter().any(|name| line.starts_with(name)));
        sorted(own.map(|line| {
            let after = |key| line.split_once(key).unwrap().1.split(',').next().unwrap();
            format!("{} {}", after("Tag: "), after("Length: "))
        }))
    };
    let tails = sorted(wanted.iter().map(|line| line.splitn(3, ' ').last().unwrap().into()));
    assert_eq!(sizes(["MPI_SEND ", "MPI_ISEND "]), tails);
    assert_eq!(sizes(["MPI_RECV ", "MPI_IRECV "]), tails);
}

/// The rows of the calls that the ranks wrote down under this sort.
pub fn rows(lab: &Lab, sort: &str, columns: &[&str]) {
    let wanted = expected(lab, sort);
    let names: BTreeSet<_> = wanted.iter().map(|line| line.split(' ').nth(1).unwrap()).collect();
    let found = lab.table("mpi_event_trace").into_iter().filter_map(|row| {
        let name = row["Event"].as_str().filter(|name| names.contains(name))?;
        let mut numbers = columns.iter().map(|&column| row[column].as_i64());
        let peer = numbers.next()?.unwrap_or(-1);
        let sizes: String = numbers.map(|bytes| format!(" {}", bytes.unwrap_or(0))).collect();
        Some(format!("{} {name} {peer}{sizes}", row["Rank"]))
    });
    assert!(!wanted.is_empty());
    assert_eq!(sorted(found), wanted);
}

/// All ranks take part in every collective.
pub fn all(lab: &Lab, ranks: usize) {
    messages(lab);
    rows(lab, "collective", &["RootRank", "CollSendSize", "CollRecvSize"]);
    let found = &efficiency(lab)["communication"];
    let counts =
        |of: &Value| json!([of["matched"], of["inferred"], of["unmatched"], of["backwards"]]);
    assert_eq!(counts(&found["messages"]), json!([expected(lab, "message").len(), 0, 0, 0]));
    assert_eq!(
        counts(&found["collectives"]),
        json!([expected(lab, "collective").len() / ranks, 0, 0, 0])
    );
}
