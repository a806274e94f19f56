//! The ranking of what all rules find.

use super::support::*;

const SECOND: i64 = 1000 * MS;

/// Two idle stretches, a lone copy and three waits.
fn slow(e: &mut Export) {
    e.kernel(0..10 * SECOND, "a", 1).kernel(11 * SECOND..50 * SECOND, "b", 2);
    e.memcpy(50 * SECOND..50 * SECOND + 70, 1, 8, 3).kernel(52 * SECOND + 70..999 * SECOND, "c", 4);
    e.cuda_call(0..20, "cuCtxSynchronize", 5).cuda_call(100..160, "cuCtxSynchronize", 6);
    e.cuda_call(200..205, "cuStreamSynchronize", 7);
}

#[test]
fn findings_ranks_every_rule_and_subject_by_the_time_at_stake() {
    let table = analyze("findings", slow);
    table.has_header(
        "At Stake (ns),Lost As,Rule,Count,Rank,PID,Device ID,Start (ns),Subject,Advice",
    );
    let expected = [
        "3000000000,GPU idle,gpu_gaps,2,0,100,0,50000000070",
        "80,host blocked,cuda_api_sync,2,0,100,,100",
        "70,GPU copying,copy_no_overlap,1,0,100,0,50000000000",
        "5,host blocked,cuda_api_sync,1,0,100,,200",
    ];
    assert_eq!(table.pick("At Stake,Lost As,Rule,Count,Rank,PID,Device ID,Start"), expected);
    let subjects = table.pick("Subject");
    assert!(subjects[1] == "cuCtxSynchronize" && subjects[2].contains("Host-to-Device"));
    assert!(table.pick("Advice").iter().all(|advice| !advice.is_empty()));
}

#[test]
fn beside_other_rules_it_ranks_those_with_their_arguments_but_not_their_limits() {
    let sandbox = Sandbox::new();
    let line = "analyze a.sqlite -o out -r findings,cuda_api_sync:rows=1,gpu_gaps:gap=1500";
    sandbox.export("a.sqlite", slow).run(line).exits(0);
    let rows = sandbox.table_in("out_findings.csv").pick("At Stake,Rule,Count");
    assert_eq!(rows, ["2000000000,gpu_gaps,1", "80,cuda_api_sync,2", "5,cuda_api_sync,1"]);
}

#[test]
fn low_use_puts_the_unused_time_at_stake() {
    let table = analyze("findings", |e| _ = e.kernel(0..110, "a", 1).kernel(2900..3000, "b", 2));
    assert_eq!(table.pick("At Stake,Lost As,Rule,Start"), ["2790,GPU idle,gpu_time_util,100"]);
}

#[test]
fn spread_joins_the_ranks_and_gives_the_place_of_the_worst_instance() {
    let sandbox = Sandbox::new();
    sandbox.export("job/0.sqlite", |e| {
        e.cuda_call(0..40, "cuCtxSynchronize", 1).cuda_call(50..90, "cuCtxSynchronize", 2);
    });
    sandbox.export("job/1.sqlite", |e| _ = e.cuda_call(300..350, "cuCtxSynchronize", 1));
    let columns = "At Stake,Count,Rank,Start";
    assert_eq!(sandbox.analyze("job -r findings").pick(columns), ["80,2,0,0", "50,1,1,300"]);
    let joined = sandbox.analyze("job -r findings --spread");
    assert_eq!(joined.pick(columns), ["130,3,1,300"]);
    assert_eq!(joined.pick("Rank Min,Rank Mean,Rank Max,Slowest Rank"), ["50,65.0,80,0"]);
}

#[test]
fn advice_precedes_a_table_for_people_only() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", slow);
    let words_before_header = |format: &str| {
        let line = format!("analyze a.sqlite -q -r cuda_api_sync -f {format}");
        let text = sandbox.run(&line).exits(0).stdout;
        text.split_once("Duration (ns)").unwrap().0.split_whitespace().count()
    };
    assert!(words_before_header("column") > 12 && words_before_header("table") > 12);
    assert_eq!(words_before_header("tsv"), 0);
}

#[test]
fn finding_nothing_is_said_where_skipped_would_be() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| tagged(e, "gemm"));
    sandbox.run("analyze a.sqlite -r gpu_gaps").exits(0).prints(&["No problems were found."]);
    sandbox.analyze("a.sqlite -r io_starved").is_skipped();
}
