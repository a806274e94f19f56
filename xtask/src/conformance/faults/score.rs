//! Compares one answer with the truth. A key that is missing never counts as right.

use serde_json::{Value, json};
use wakeline_synth::faults::{FaultKind, Scenario, StepRanges, Truth};

/// What the answer should have said, if it does not.
pub fn miss(scenario: &Scenario, truth: &Truth, answer: &Value) -> Option<String> {
    let is_empty = |key: &str| answer[key] == json!([]);
    let rank = json!(truth.guilty.first().map(|culprit| culprit.rank));
    let accuses = |cause: &str| {
        let first = &answer["stragglers"][0];
        (first["rank"] == rank && first["cause"] == cause, format!("{cause} on rank {rank}"))
    };
    let (is_right, expected) = match truth.cause {
        FaultKind::None => (is_empty("stragglers") && is_empty("hangs"), "no accusation".into()),
        FaultKind::SlowGpu => accuses("slow_gpu"),
        FaultKind::SlowLink => accuses("slow_link"),
        FaultKind::DataLoader if scenario.style.step_ranges != StepRanges::None => {
            accuses("data_loader")
        }
        FaultKind::DataLoader | FaultKind::LateRank => accuses("late_host"),
        FaultKind::MovingStalls => (
            answer["pattern"] == "moving" && is_empty("exclude"),
            "the pattern `moving` and no host to exclude".into(),
        ),
        FaultKind::Hang => (
            answer["hangs"][0]["missing"].as_array().is_some_and(|ranks| ranks.contains(&rank)),
            format!("rank {rank} missing from the first hang"),
        ),
    };
    (!is_right).then(|| format!("expected {expected}"))
}

#[derive(Debug, PartialEq)]
pub enum Correction {
    WithinBound { off_ns: f64, bound_ns: f64 },
    Unknown,
    Wrong(String),
}

/// For each host with a wrong clock, but the reference.
pub fn corrections(scenario: &Scenario, truth: &Truth, answer: &Value) -> Vec<Correction> {
    if scenario.clocks.len() < 2 {
        return vec![];
    }
    let reported = answer["clocks"].as_array().map_or(&[][..], Vec::as_slice);
    let of = |host: &str| reported.iter().find(|clock| clock["host"] == host);
    let is_reference = |host: &str| of(host).is_some_and(|clock| clock["method"] == "reference");
    let Some(reference) = truth.clocks.iter().find(|clock| is_reference(&clock.host)) else {
        return vec![Correction::Wrong("no host is the reference clock".into())];
    };
    // "The middle of the run" is only defined up to when recordings start and how wrong the
    // clocks are. What a clock drifts in that time is not an error.
    let largest = scenario.clocks.iter().map(|clock| clock.offset_ns.abs()).fold(0.0, f64::max);
    let vagueness_ns = largest + scenario.style.session_spread_ns / 2.0;
    let others = truth.clocks.iter().filter(|clock| clock.host != reference.host);
    others
        .map(|clock| {
            let host = &clock.host;
            let Some(said) = of(host) else {
                return Correction::Wrong(format!("{host} is not among the clocks"));
            };
            let (Some(offset_ns), Some(bound_ns)) =
                (said["offset_ns"].as_f64(), said["bound_ns"].as_f64())
            else {
                return Correction::Unknown;
            };
            let needed_ns = reference.offset_ns - clock.offset_ns;
            let off_ns = (offset_ns - needed_ns as f64).abs();
            let slack_ns = vagueness_ns * (reference.drift_ppm - clock.drift_ppm).abs() / 1e6;
            if off_ns <= bound_ns + slack_ns {
                Correction::WithinBound { off_ns, bound_ns }
            } else {
                Correction::Wrong(format!(
                    "{host} needs an offset of {needed_ns} ns, but got {said}"
                ))
            }
        })
        .collect()
}

/// The time said to be lost to the guilty ranks, over the true cost.
pub fn cost_ratio(truth: &Truth, answer: &Value) -> Option<f64> {
    let is_guilty = |entry: &&Value| truth.guilty.iter().any(|guilty| entry["rank"] == guilty.rank);
    let entries = answer["stragglers"].as_array()?.iter().filter(is_guilty);
    let lost_ns = entries.filter_map(|entry| entry["lost_ns"].as_f64()).reduce(|a, b| a + b)?;
    Some(lost_ns / truth.cost_ns.filter(|&ns| ns > 0)? as f64)
}

/// The reported waiting in collectives, over the true waiting.
pub fn wait_ratio(truth: &Truth, answer: &Value) -> Option<f64> {
    let true_ns = Some(truth.nccl.wait_ns + truth.mpi.wait_ns).filter(|&ns| ns > 0)?;
    Some(answer["communication"]["collectives"]["wait_ns"].as_f64()? / true_ns as f64)
}

#[cfg(test)]
pub mod tests {
    use wakeline_synth::faults::Size;

    use super::*;

    pub fn job(kind: FaultKind) -> (Scenario, Truth) {
        let mut scenario = Scenario::from_seed(1, kind, Size { gpus: 16, steps: 6 }).unwrap();
        scenario.style.step_ranges = StepRanges::Plain;
        let truth = scenario.truth();
        (scenario, truth)
    }

    #[test]
    fn the_first_straggler_must_have_the_rank_and_the_cause() {
        for (kind, cause) in [
            (FaultKind::SlowGpu, "slow_gpu"),
            (FaultKind::LateRank, "late_host"),
            (FaultKind::SlowLink, "slow_link"),
            (FaultKind::DataLoader, "data_loader"),
        ] {
            let (scenario, truth) = job(kind);
            let (rank, lost_ns) = (truth.guilty[0].rank, truth.cost_ns.unwrap() * 2);
            let right = json!({"rank": rank, "cause": cause, "lost_ns": lost_ns});
            let other = json!({"rank": rank + 1, "cause": cause, "lost_ns": 5});
            let misses = |list| miss(&scenario, &truth, &json!({"stragglers": list})).is_some();
            assert!(!misses(json!([right, other])));
            assert!(misses(json!([other, right])) && misses(json!([])));
            assert!(misses(json!([{"rank": rank, "cause": "more_work"}])));
            assert_eq!(cost_ratio(&truth, &json!({"stragglers": [right, other]})), Some(2.0));
        }
    }

    #[test]
    fn without_ranges_a_loader_is_a_late_host() {
        let (mut scenario, truth) = job(FaultKind::DataLoader);
        let answer = json!({"stragglers": [{"rank": truth.guilty[0].rank, "cause": "late_host"}]});
        assert!(miss(&scenario, &truth, &answer).is_some());
        scenario.style.step_ranges = StepRanges::None;
        assert_eq!(miss(&scenario, &truth, &answer), None);
    }

    #[test]
    fn healthy_moving_and_hung_jobs_have_rules_of_their_own() {
        let is_right = |kind, answer| {
            let (scenario, truth) = job(kind);
            miss(&scenario, &truth, &answer).is_none()
        };
        assert!(is_right(FaultKind::None, json!({"stragglers": [], "hangs": []})));
        assert!(!is_right(FaultKind::None, json!({"stragglers": [{}], "hangs": []})));
        assert!(!is_right(FaultKind::None, json!({"stragglers": [], "hangs": [{}]})));
        assert!(!is_right(FaultKind::None, json!({})));
        assert!(is_right(FaultKind::MovingStalls, json!({"pattern": "moving", "exclude": []})));
        assert!(!is_right(FaultKind::MovingStalls, json!({"pattern": "moving", "exclude": ["a"]})));
        assert!(!is_right(FaultKind::MovingStalls, json!({"pattern": "fixed", "exclude": []})));
        let hang = json!({"missing": [job(FaultKind::Hang).1.guilty[0].rank]});
        assert!(is_right(FaultKind::Hang, json!({"hangs": [hang]})));
        assert!(!is_right(FaultKind::Hang, json!({"hangs": [{"missing": [99]}, hang]})));
    }

    #[test]
    fn a_correction_undoes_the_error_against_the_reference() {
        let mut scenario = job(FaultKind::None).0;
        scenario.layout.gpus_per_host = 8;
        scenario = scenario.with_wrong_clocks();
        for (clock, offset_ns) in scenario.clocks.iter_mut().zip([7e6, 2e6]) {
            (clock.offset_ns, clock.drift_ppm) = (offset_ns, 0.0);
        }
        let judge = |offset_ns: Value| {
            let answer = json!({"clocks": [
                {"host": "node01", "method": "bounds", "offset_ns": offset_ns, "bound_ns": 100},
                {"host": "node02", "method": "reference"},
            ]});
            corrections(&scenario, &scenario.truth(), &answer).remove(0)
        };
        let within = Correction::WithinBound { off_ns: 100.0, bound_ns: 100.0 };
        assert_eq!(judge(json!(-5_000_100)), within);
        assert!(matches!(judge(json!(-5_000_101)), Correction::Wrong(_)));
        assert!(matches!(judge(json!(5_000_000)), Correction::Wrong(_)));
        assert_eq!(judge(Value::Null), Correction::Unknown);
    }
}
