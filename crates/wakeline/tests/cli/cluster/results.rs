//! Results are those of one process, byte for byte.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use wakeline_analysis::{REPORTS, RULES};
use wakeline_synth::faults::{FaultKind, Scenario, Size};

use super::*;

const THREE: &[Team] = &[(MPICH, 3)];

fn every_command_is_the_same(launcher: &'static str) {
    let sandbox = Sandbox::new();
    sandbox.job(5, 8);
    std::fs::create_dir(sandbox.path("other")).unwrap();
    wakeline_synth::write_job(&sandbox.path("other"), &wakeline_synth::Job { ranks: 5, steps: 6 })
        .unwrap();
    let teams = [1, 2, 3, 8].map(|size| (launcher, size));
    for line in [
        "stats --spread job",
        "analyze job",
        "efficiency job",
        "stragglers --format json job",
        "diff job other",
        "report -o out/run.html job",
        "convert -o out/run.prv job",
    ] {
        sandbox.same(&teams, line);
        assert!(sandbox.used("sent_bytes").iter().all(|&bytes| bytes > 0), "{line}");
    }
}

#[test]
fn every_command_is_the_same_under_open_mpi() {
    every_command_is_the_same(OPEN_MPI);
}

#[test]
fn every_command_is_the_same_under_mpich() {
    every_command_is_the_same(MPICH);
}

fn all_reports() -> String {
    REPORTS.iter().map(|report| report.name).collect::<Vec<_>>().join(",")
}

#[test]
fn random_jobs_with_every_kind_of_event_are_the_same() {
    let mut runner = TestRunner::deterministic();
    let rules: Vec<_> = RULES.iter().map(|rule| format!("{}:rows=3", rule.name)).collect();
    let layouts =
        ["", "--spread", "--by rank", "--by device --spread", "--by host --filter-time 5/30"];
    for (size, layout) in (2..).zip(layouts) {
        let mut draw = || everything::ranks().new_tree(&mut runner).unwrap().current();
        let (sandbox, teams) = (Sandbox::new(), [(MPICH, size)]);
        sandbox.everything(&[draw(), draw(), draw()].concat());
        sandbox.same(&teams, &format!("stats -f csv -r {} {layout} job", all_reports()));
        sandbox.same(&teams, &format!("analyze -f csv -r {} {layout} job", rules.join(",")));
        sandbox.same(&teams, "convert -o out/run.prv job");
        sandbox.same(&teams, "report -o out/run.html job");
    }
}

#[test]
fn each_planted_fault_is_explained_alike() {
    for (seed, kind) in (1..).zip(FaultKind::FAULTS) {
        let sandbox = Sandbox::new();
        let scenario = Scenario::from_seed(seed, kind, Size { gpus: 8, steps: 8 }).unwrap();
        scenario.write(sandbox.place("job/any").parent().unwrap()).unwrap();
        sandbox.same(THREE, "stragglers --format json job");
        sandbox.same(THREE, "diff --format json --ranks 0,5 job");
    }
}

#[test]
fn options_reach_every_process() {
    let sandbox = Sandbox::new();
    sandbox.job(4, 30);
    for line in [
        "job",
        "stats -r cuda_gpu_trace,nvtx_pushpop_trace,mpi_event_trace -f csv -o out/table job",
        "stats -r nvtx_kern_sum,call_tree --filter-nvtx step/3 --align none job",
        "efficiency --by-range * --comm-kernels *gemm* --format json job",
        "report -o out/run.html --diff job job",
        "convert -o out/run.prv.gz --memory 16M -j 2 job",
        "convert -o out/run.prv --filter-nvtx step/2 --ranks 1-2 job",
        "convert -o out/run.pftrace job",
    ] {
        sandbox.same(THREE, line);
    }
}

#[test]
fn the_sources_of_a_store_are_dealt_out_and_a_merged_trace_is_not() {
    let sandbox = Sandbox::new();
    sandbox.job(4, 8).run("convert -o run.parquet job").exits(0);
    sandbox.run("convert -o run.prv job").exits(0);
    let sent_by_the_last = |input: &str| {
        sandbox.same(THREE, &format!("convert -o out/run.prv {input}"));
        sandbox.same(THREE, &format!("stragglers {input}"));
        sandbox.used("sent_bytes")[2]
    };
    assert!(sent_by_the_last("run.parquet") > 2 * sent_by_the_last("run.prv"));
    sandbox.run_team(THREE[0], "stats run.prv").exits(0).says(&["one process reads all"]);
}

#[test]
fn ranks_that_share_a_gpu_from_different_processes_count_once() {
    let sandbox = Sandbox::new();
    for rank in 0..3 {
        sandbox.export(&format!("job/{rank}.sqlite"), |e| {
            e.host("node").gpu(0).mpi_rank(rank, 3);
            (1..9).for_each(|step| launch(e, 100 * step + 20 * rank, "k", step));
        });
    }
    let found = sandbox.same(THREE, "efficiency --format json job");
    let found: Value = serde_json::from_str(&found.stdout).unwrap();
    assert_eq!(found["runs"][0]["devices"], 1);
    assert_eq!(found["runs"][0]["kernel_total_ns"], 8 * 70);
}

#[test]
fn skipped_inputs_are_the_same() {
    let sandbox = Sandbox::new();
    sandbox.job(4, 8);
    let names = sandbox.files("job");
    let (cut, damaged) = (format!("job/{}", names[1]), format!("job/{}", names[2]));
    sandbox.write(&cut, &sandbox.read(&cut)[..8192]);
    let mut bytes = sandbox.read(&damaged);
    let from = bytes.len() / 2;
    bytes[from..].fill(0xEE);
    sandbox.write(&damaged, bytes);
    for line in ["stats --by rank --filter-time 0/1s", "efficiency", "convert -o out/run.prv"] {
        sandbox.same(THREE, &format!("{line} --skip-bad job")).says(&[&names[1], &names[2]]);
    }
}

#[test]
fn a_reader_that_leaves_ends_one_table_alone() {
    let sandbox = Sandbox::new();
    sandbox.job(3, 200);
    let line = "stats -q -r cuda_api_trace,cuda_gpu_kern_sum -f csv -o @/bin/true,- job";
    sandbox.same(THREE, line).prints(&["Total Time"]);
}
