//! `wakeline diff`, against `docs/diff.md` and `docs/reference/comparing.md`.

mod facts;
mod gate;
mod noise;
mod parts;
mod random;
mod shifts;
mod steps;
mod subjects;
mod usage;
mod workers;

use serde_json::Value;

use crate::support::{Export, Sandbox};

const MS: i64 = 1_000_000;

impl Sandbox {
    #[track_caller]
    fn diff(&self, arguments: &str) -> Value {
        let outcome = self.run(&format!("diff --format json {arguments}")).exits(0);
        serde_json::from_str(&outcome.stdout).expect("stdout is one JSON value")
    }

    /// The text on one line, so that no test depends on where lines break.
    #[track_caller]
    fn tells(&self, arguments: &str, words: &[&str]) -> &Self {
        let mut outcome = self.run(&format!("diff {arguments}")).exits(0);
        outcome.stdout = outcome.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        outcome.prints(words);
        self
    }

    /// A run that is one kernel.
    fn lasting(&self, name: &str, ns: i64) -> &Self {
        self.export(name, |export| _ = export.kernel(0..ns, "gemm", 1))
    }

    /// A run of ranges `step N`, each filled by one kernel, after `lead` ns of start-up.
    fn stepping(&self, name: &str, lead: i64, steps: &[i64]) -> &Self {
        self.export(name, |export| {
            export.cuda_call(0..lead, "cudaMalloc", 0);
            let mut now = lead;
            for (number, ns) in (1..).zip(steps) {
                export.range(now..now + ns, &format!("step {number}"));
                export.kernel(now..now + ns, "gemm", number);
                now += ns;
            }
        })
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

#[track_caller]
fn times(value: &Value) -> (i64, i64) {
    let [a, b, change] = ["a_ns", "b_ns", "change_ns"].map(|key| value[key].as_i64().expect(key));
    assert_eq!(change, b - a);
    (a, b)
}

/// Parts as `kind name` and phases as `outer/inner`, each with its times, in the output's order.
fn rows(value: &Value) -> Vec<(String, i64, i64)> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let row = |row: &Value| {
        let label = match row["path"].as_array() {
            Some(path) => path.iter().map(text).collect::<Vec<_>>().join("/"),
            None => format!("{} {}", text(&row["kind"]), text(&row["name"])).trim_end().into(),
        };
        (label, times(row).0, times(row).1)
    };
    list(value).iter().map(row).collect()
}

#[track_caller]
fn assert_rows(value: &Value, expected: &[(&str, i64, i64)]) {
    let expected: Vec<_> = expected.iter().map(|&(name, a, b)| (name.to_owned(), a, b)).collect();
    assert_eq!(rows(value), expected);
}

/// Makes it a rank of an MPI job on one host.
fn as_rank(export: &mut Export, rank: i64, size: i64) -> &mut Export {
    export.host("node1").on_thread(100 + rank, 100 + rank).mpi_rank(rank, size)
}
