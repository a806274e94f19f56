//! What holds for every job, on seeded simulated ones.

use wakeline_synth::faults::{FaultKind, Scenario, Size, Truth};

use super::*;

const KINDS: [FaultKind; 5] = [
    FaultKind::None,
    FaultKind::SlowGpu,
    FaultKind::LateRank,
    FaultKind::SlowLink,
    FaultKind::DataLoader,
];

fn jobs() -> impl Iterator<Item = (u64, Sandbox, Truth)> {
    (0..10).map(|seed| {
        let scenario =
            Scenario::from_seed(seed, KINDS[seed as usize % 5], Size { gpus: 8, steps: 8 })
                .unwrap();
        let scenario = if seed % 2 == 1 { scenario.with_wrong_clocks() } else { scenario };
        let sandbox = Sandbox::new();
        std::fs::create_dir(sandbox.path("job")).unwrap();
        scenario.write(&sandbox.path("job")).unwrap();
        (seed, sandbox, scenario.truth())
    })
}

#[test]
fn factors_multiply_to_their_parent_and_lie_between_0_and_1() {
    const TREES: [(&str, &[&str]); 3] = [
        (
            "parallel_efficiency",
            &["load_balance", "communication_efficiency", "offload_efficiency"],
        ),
        (
            "device_parallel_efficiency",
            &[
                "device_load_balance",
                "device_communication_efficiency",
                "device_orchestration_efficiency",
            ],
        ),
        ("communication_efficiency", &["serialisation_efficiency", "transfer_efficiency"]),
    ];
    let mut replayed = 0;
    for (seed, sandbox, _) in jobs() {
        for options in ["", "--filter-time 20ms/90ms"] {
            let metrics = sandbox.efficiency(&format!("{options} job"))["metrics"].take();
            let mut known = metrics.as_object().unwrap().values().filter_map(Value::as_f64);
            assert!(known.all(|value| (0.0..=1.0).contains(&value)), "seed {seed}: {metrics}");
            for (parent, factors) in TREES {
                let product: Option<f64> =
                    factors.iter().map(|factor| metrics[factor].as_f64()).product();
                replayed += usize::from(factors.len() == 2 && product.is_some());
                let error =
                    product.map(|product| (product - metrics[parent].as_f64().unwrap()).abs());
                assert!(error.is_none_or(|error| error < 1e-9), "seed {seed}: {metrics}");
            }
        }
    }
    assert!(replayed > 0);
}

#[test]
fn nothing_depends_on_input_order_threads_or_memory() {
    let reversed: Vec<_> = (0..8).rev().map(|rank| format!("job/rank-{rank:04}.sqlite")).collect();
    for (seed, sandbox, _) in jobs().step_by(3) {
        for command in ["efficiency", "stragglers"] {
            let [one, other] =
                ["-j 1 job".into(), format!("-j 5 --memory 40M {}", reversed.join(" "))].map(
                    |line| {
                        let mut all = sandbox.explained(command, &line);
                        all.pointer_mut("/runs/0/name").map(Value::take);
                        all
                    },
                );
            assert_eq!(one, other, "seed {seed}");
        }
    }
}

#[test]
fn a_job_and_its_paraver_trace_give_the_same_metrics() {
    for (seed, sandbox, _) in jobs() {
        sandbox.run("convert -o out.prv job").exits(0);
        let [direct, read_back] = ["job", "out.prv"].map(|input| sandbox.efficiency(input));
        assert_eq!(direct["metrics"], read_back["metrics"], "seed {seed}");
        assert_eq!(direct["communication"], read_back["communication"], "seed {seed}");
    }
}

#[test]
fn the_planted_rank_comes_first_and_the_waiting_is_the_simulated_one() {
    for (seed, sandbox, truth) in jobs() {
        let found = sandbox.stragglers("job");
        let guilty = truth.guilty.first().map(|culprit| culprit.rank as u64);
        assert_eq!(found["stragglers"][0]["rank"].as_u64(), guilty, "seed {seed}");
        let sums = &found["communication"]["collectives"];
        let waited = sums["wait_ns"].as_f64().unwrap() + sums["uncertain_ns"].as_f64().unwrap();
        assert!(
            (waited / (truth.nccl.wait_ns + truth.mpi.wait_ns) as f64 - 1.0).abs() < 0.02,
            "seed {seed}"
        );
    }
}
