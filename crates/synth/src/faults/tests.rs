//! Checks the written files with SQL, so that the simulation and the writer are both covered.

use std::collections::BTreeMap;
use std::fs;

use rusqlite::Connection;

use super::simulation::JITTER_ACROSS_HOSTS_NS;
use super::*;
use crate::DEFAULT_EPOCH_NS;

const SMALL: Size = Size { gpus: 8, steps: 6 };

fn draw(kind: FaultKind) -> impl Iterator<Item = Scenario> {
    (0..).map(move |seed| Scenario::from_seed(seed, kind, SMALL).unwrap())
}

struct Written {
    truth: Truth,
    ranks: Vec<Connection>,
    folder: tempfile::TempDir,
}

impl Written {
    fn new(scenario: &Scenario) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let truth = scenario.write(folder.path()).unwrap();
        let open = |rank| Connection::open(folder.path().join(format!("rank-{rank:04}.sqlite")));
        let ranks = (0..scenario.layout.ranks()).map(|rank| open(rank).unwrap()).collect();
        Self { truth, ranks, folder }
    }

    fn number(&self, rank: usize, query: &str) -> i64 {
        self.ranks[rank].query_row(query, [], |row| row.get(0)).unwrap()
    }

    /// What makes a rank's time a wall time, counted from the job's true start.
    fn shift(&self, rank: usize) -> i64 {
        self.number(rank, "SELECT utcEpochNs FROM TARGET_INFO_SESSION_START_TIME")
            - DEFAULT_EPOCH_NS
    }

    fn last_step_end(&self) -> i64 {
        let end = |rank| self.number(rank, "SELECT max(end) FROM NVTX_EVENTS") + self.shift(rank);
        (0..self.ranks.len()).map(end).max().unwrap()
    }

    fn bytes(&self) -> BTreeMap<std::ffi::OsString, Vec<u8>> {
        let files = fs::read_dir(self.folder.path()).unwrap().map(Result::unwrap);
        files.map(|file| (file.file_name(), fs::read(file.path()).unwrap())).collect()
    }

    /// Each NCCL operation's kernels, matched by their payloads. Calls that never ran are `None`.
    fn operations(&self, layout: &Layout) -> Vec<Vec<Option<(i64, i64)>>> {
        const CALLS: &str = r#"
            WITH calls AS (SELECT n.*, s.value FROM NVTX_EVENTS n JOIN StringIds s ON s.id = textId)
            SELECT CAST(jsonText -> '$."NCCL communicator ID"' AS TEXT), jsonText ->> '$."Peer rank"',
                   k.start, k.end
            FROM (SELECT *, lag(value) OVER (ORDER BY start) AS before FROM calls) c
            LEFT JOIN CUPTI_ACTIVITY_KIND_KERNEL k ON k.correlationId =
                (SELECT min(correlationId) FROM CUPTI_ACTIVITY_KIND_RUNTIME WHERE start > c.start)
            WHERE jsonText NOT NULL AND (value, before) IS NOT ('ncclRecv', 'ncclSend')
            ORDER BY c.start"#;
        let mut operations = BTreeMap::<_, Vec<_>>::new();
        for (rank, file) in self.ranks.iter().enumerate() {
            let (shift, mut counts) = (self.shift(rank), BTreeMap::new());
            let mut query = file.prepare(CALLS).unwrap();
            let rows = query.query_map([], |row| row.try_into()).unwrap();
            for row in rows {
                let (id, peer, start, end): (String, Option<u32>, Option<i64>, Option<i64>) =
                    row.unwrap();
                // Within a pipeline of more than two, the lower stage names the pair.
                let pair = peer.map(|peer| layout.stage(rank).min(peer as usize));
                let count = counts.entry((id.clone(), pair)).and_modify(|n| *n += 1).or_insert(0);
                let kernel = start.zip(end).map(|(start, end)| (start + shift, end + shift));
                operations.entry((id, pair, *count)).or_default().push(kernel);
            }
        }
        operations.into_values().collect()
    }
}

/// The same job with the ranges that let SQL follow it.
fn labelled(mut scenario: Scenario) -> Scenario {
    scenario.style.step_ranges = StepRanges::Plain;
    scenario.style.nccl_ranges = NcclRanges::WithPayloads;
    (scenario.style.graphs, scenario.style.stream_per_neighbour) = (false, false);
    scenario
}

#[test]
fn a_seed_always_gives_the_same_bytes_and_another_seed_others() {
    let write = |seed| {
        let scenario = Scenario::from_seed(seed, FaultKind::SlowLink, SMALL).unwrap();
        Written::new(&scenario.with_wrong_clocks()).bytes()
    };
    assert!(write(3) == write(3));
    assert!(write(3) != write(4));
}

#[test]
fn streams_run_in_order_and_after_their_launches() {
    for scenario in draw(FaultKind::None).take(12) {
        let job = Written::new(&scenario.with_wrong_clocks());
        for rank in 0..SMALL.gpus {
            let overlapping = "SELECT count(*) FROM (SELECT start, lag(end) OVER (PARTITION BY
                streamId ORDER BY correlationId, graphNodeId) AS free FROM CUPTI_ACTIVITY_KIND_KERNEL)
                WHERE start < free";
            assert_eq!(job.number(rank, overlapping), 0);
            let launched = "SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL k
                JOIN CUPTI_ACTIVITY_KIND_RUNTIME r USING (correlationId)
                WHERE r.start >= 0 AND k.start > r.end AND k.end > k.start";
            let all = job.number(rank, "SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL");
            assert_eq!(job.number(rank, launched), all);
            let outlasting = "SELECT count(*) FROM CUPTI_ACTIVITY_KIND_SYNCHRONIZATION s
                JOIN CUPTI_ACTIVITY_KIND_KERNEL k ON k.correlationId < s.correlationId
                WHERE k.end > s.end";
            assert_eq!(job.number(rank, outlasting), 0);
        }
    }
}

#[test]
fn members_end_together_and_their_waiting_is_the_truth() {
    for scenario in draw(FaultKind::SlowGpu).take(8).map(labelled) {
        let job = Written::new(&scenario);
        let mut found = Totals::default();
        for kernels in job.operations(&scenario.layout) {
            let (starts, ends): (Vec<_>, Vec<_>) = kernels.into_iter().map(Option::unwrap).unzip();
            let (last, first_end) = (*starts.iter().max().unwrap(), *ends.iter().min().unwrap());
            assert!(starts.len() > 1 && last < first_end);
            assert!(ends.iter().all(|end| end - first_end <= JITTER_ACROSS_HOSTS_NS as i64));
            found.operations += 1;
            found.calls += starts.len() as u64;
            found.wait_ns += starts.iter().map(|start| last - start).sum::<i64>();
            found.transfer_ns += ends.iter().map(|end| end - last).sum::<i64>();
        }
        let truth = job.truth.nccl;
        assert_eq!((found.operations, found.calls), (truth.operations, truth.calls));
        // Each time in a file is rounded to a nanosecond.
        assert!(found.wait_ns.abs_diff(truth.wait_ns) <= truth.calls);
        assert!(found.transfer_ns.abs_diff(truth.transfer_ns) <= truth.calls);
    }
}

#[test]
fn a_fault_costs_the_time_that_the_truth_says() {
    for kind in FaultKind::FAULTS.into_iter().filter(|&kind| kind != FaultKind::Hang) {
        for scenario in draw(kind).take(2).map(labelled) {
            let faulty = Written::new(&scenario);
            let healthy = Written::new(&Scenario { fault: Fault::None, ..scenario });
            let cost_ns = faulty.last_step_end() - healthy.last_step_end();
            assert!(cost_ns.abs_diff(faulty.truth.cost_ns.unwrap()) < 2_000, "{kind:?}");
            assert_eq!(healthy.truth.cost_ns, Some(0));
        }
        for scenario in draw(kind).take(20) {
            let Truth { cost_ns, duration_ns, .. } = scenario.truth();
            let share = cost_ns.unwrap() as f64 / (duration_ns - cost_ns.unwrap()) as f64;
            assert!(share > if kind == FaultKind::SlowLink { 0.0299 } else { 0.005 }, "{kind:?}");
        }
    }
}

#[test]
fn only_the_guilty_rank_stays_out_of_a_hung_nccl_call() {
    for scenario in draw(FaultKind::Hang).filter(|job| !job.style.mpi_gradients).take(4) {
        let scenario = labelled(scenario);
        let job = Written::new(&scenario);
        let operations = job.operations(&scenario.layout);
        let hung = operations.iter().filter(|kernels| kernels.contains(&None));
        assert!(hung.clone().count() > 0 && hung.flatten().all(Option::is_none));
        let launches = |rank| job.number(rank, "SELECT count(jsonText) FROM NVTX_EVENTS");
        let guilty = job.truth.guilty[0].rank;
        let in_groups = [layout::Peers::Tensor, layout::Peers::Data];
        let mut peers = in_groups.iter().flat_map(|&peers| scenario.layout.members(guilty, peers));
        assert!(peers.all(|peer| peer == guilty || launches(peer) > launches(guilty)));
        assert_eq!(job.truth.cost_ns, None);
    }
}

#[test]
fn the_peers_of_a_rank_that_skips_an_mpi_call_never_leave_it() {
    for scenario in draw(FaultKind::Hang).filter(|job| job.style.mpi_gradients).take(3) {
        let job = Written::new(&scenario);
        let guilty = job.truth.guilty[0].rank;
        for rank in scenario.layout.members(guilty, layout::Peers::Data) {
            let open = job.number(rank, "SELECT sum(end IS NULL) FROM MPI_COLLECTIVES_EVENTS");
            assert_eq!(open, i64::from(rank != guilty));
        }
    }
}

#[test]
fn a_wrong_clock_moves_every_time_of_its_host_by_the_true_error() {
    let scenario = labelled(draw(FaultKind::None).find(|job| job.layout.hosts() > 1).unwrap());
    let (right, wrong) =
        (Written::new(&scenario), Written::new(&scenario.clone().with_wrong_clocks()));
    for rank in 0..SMALL.gpus {
        let clock = &wrong.truth.clocks[scenario.layout.host(rank)];
        for query in ["SELECT min(end) FROM NVTX_EVENTS", "SELECT max(end) FROM NVTX_EVENTS"] {
            let [time, shown] =
                [&right, &wrong].map(|job| job.number(rank, query) + job.shift(rank));
            let drifted = (time - right.truth.duration_ns / 2) as f64 * clock.drift_ppm / 1e6;
            assert!(clock.offset_ns != 0 && drifted.abs() > 10.0);
            assert!((shown - time).abs_diff(clock.offset_ns + drifted as i64) <= 3);
        }
    }
}

#[test]
fn a_link_is_singled_out_only_by_two_kinds_of_groups() {
    let layout = |data, tensor, pipeline| Layout {
        data,
        tensor,
        pipeline,
        gpus_per_host: 4,
        stages_first: false,
    };
    assert!(layout(2, 4, 1).singles_out(5) && layout(4, 1, 2).singles_out(5));
    assert!(!layout(8, 1, 1).singles_out(5) && !layout(1, 1, 8).singles_out(5));
    assert!(Scenario::from_seed(0, FaultKind::SlowLink, Size { gpus: 7, steps: 6 }).is_err());
}

#[test]
fn sizes_beyond_the_limits_are_refused() {
    for (gpus, steps) in [(0, 12), (8, 0), (usize::MAX, 12), (4_096, 200)] {
        let refused = Scenario::from_seed(0, FaultKind::None, Size { gpus, steps });
        assert!(matches!(refused, Err(NoSuchJob::Size(_))));
    }
}
