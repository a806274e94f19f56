//! `efficiency`, `stragglers` and the verdict, against `docs/efficiency.md` and `docs/stragglers.md`.

mod clocks;
mod devices;
mod hangs;
mod hot_spots;
mod matching;
mod properties;
mod ranges;
mod replay;
mod scaling;
mod steps;
mod stragglers;
mod verdict;
mod worked_example;

use std::ops::Range;

use serde_json::Value;

use crate::support::*;

const US: i64 = 1_000;
const MS: i64 = 1_000_000;
const ALL_REDUCE: &str = "ncclDevKernel_AllReduce_Sum_f32_RING_LL";

fn ms(span: Range<i64>) -> Range<i64> {
    span.start * MS..span.end * MS
}

impl Sandbox {
    /// Writes `FOLDER/rank-N.sqlite`. Each rank has the GPU of its place on its host.
    fn ranks(
        &self,
        folder: &str,
        (count, per_host): (i64, i64),
        build: impl Fn(&mut Export, i64),
    ) -> &Self {
        for rank in 0..count {
            self.export(&format!("{folder}/rank-{rank}.sqlite"), |e| {
                e.host(&format!("node{}", rank / per_host)).gpu(rank % per_host);
                e.on_stream(rank % per_host, 7).mpi_rank(rank, count);
                build(e, rank);
            });
        }
        self
    }

    #[track_caller]
    fn explained(&self, command: &str, arguments: &str) -> Value {
        let outcome = self.run(&format!("{command} --format json {arguments}")).exits(0);
        serde_json::from_str(&outcome.stdout).expect("stdout is one JSON value")
    }

    /// The first run of `efficiency`.
    #[track_caller]
    fn efficiency(&self, arguments: &str) -> Value {
        self.explained("efficiency", arguments)["runs"][0].take()
    }

    #[track_caller]
    fn stragglers(&self, arguments: &str) -> Value {
        self.explained("stragglers", arguments)
    }
}

#[track_caller]
fn has_metrics(run: &Value, expected: &[(&str, f64)]) {
    for (name, value) in expected {
        let found = run["metrics"][name].as_f64();
        assert!(
            found.is_some_and(|found| (found - value).abs() < 1e-6),
            "{name} is {found:?}, not {value}"
        );
    }
}

/// A fixed stand-in for noise, from 0 to below `most`.
fn jitter(rank: i64, step: i64, most: i64) -> i64 {
    let mixed = ((rank * 1009 + step + 1) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 33) % most as u64) as i64
}

/// One rank's part in a training step.
#[derive(Clone, Copy)]
struct Turn {
    start: i64,
    /// When its kernel begins and ends; then it joins the all-reduce.
    compute: (i64, i64),
    end: i64,
}

/// The steps of `rank` in a group that loads data, computes and all-reduces for 1 ms.
/// `lengths` gives a rank's times for loading and computing in a step.
fn turns(
    rank: i64,
    group: &[i64],
    steps: i64,
    lengths: impl Fn(i64, i64) -> (i64, i64),
) -> Vec<Turn> {
    let mut end = MS;
    let turn = |step| {
        let (start, (load, compute)) = (end, lengths(rank, step));
        end += group.iter().map(|&member| lengths(member, step)).map(|(a, b)| a + b).max().unwrap()
            + MS;
        Turn { start, compute: (start + load, start + load + compute), end }
    };
    (0..steps).map(turn).collect()
}

fn write_turns(e: &mut Export, turns: &[Turn], with_ranges: bool) {
    for (step, &Turn { start, compute: (from, to), end }) in (0..).zip(turns) {
        if with_ranges {
            e.range(start..end, &format!("step {step}"))
                .range(start..from - 20 * US, "data_loader");
        }
        e.cuda_call(from - 10 * US..from - 5 * US, "cudaLaunchKernel", 2 * step + 1);
        e.kernel(from..to, "gemm", 2 * step + 1);
        e.cuda_call(from..from + 5 * US, "cudaLaunchKernel", 2 * step + 2);
        e.kernel(to..end, ALL_REDUCE, 2 * step + 2);
    }
}

/// Loading for 1 ms and computing for 10, with 1% of noise.
fn healthy(rank: i64, step: i64) -> (i64, i64) {
    (MS, 10 * MS + jitter(rank, step, 100 * US))
}

/// Eight ranks on two hosts, in the folder `job`.
fn training(with_ranges: bool, lengths: impl Fn(i64, i64) -> (i64, i64) + Copy) -> Sandbox {
    let (sandbox, all) = (Sandbox::new(), [0, 1, 2, 3, 4, 5, 6, 7]);
    sandbox.ranks("job", (8, 4), |e, rank| {
        write_turns(e, &turns(rank, &all, 12, lengths), with_ranges)
    });
    sandbox
}
