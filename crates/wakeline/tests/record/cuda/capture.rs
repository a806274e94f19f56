//! What is kept when capture starts and stops, when the program dies, and beside other profilers.

use super::kernels;
use super::toolkit::{rival, traced};
use crate::support::{Kind, Lab, Loss};

#[test]
fn a_kill_keeps_the_launches_and_counts_those_without_work() {
    let lab = Lab::new();
    let words = "init launch early sync delivered hang launch late launch late alarm sync";
    let run = lab.finish(lab.command(&format!("record -o run {}", traced("", words))), None);
    assert_eq!((kernels(&run), run.named("cudaLaunchKernel_v7000").len()), (vec!["early"], 4));
    assert!(run.of(Kind::CudaCall).last().unwrap().is_unfinished);
    assert_eq!(run.lost(Loss::Undelivered), 3);
    run.outcome().says(&["3 launches have no GPU work"]);
    assert!(lab.info().to_string().contains(Loss::Undelivered.key()));

    let line = traced("--cuda-flush-interval 0", "init launch one sync kill");
    let run = lab.finish(lab.command(&format!("record -f -o run {line}")), None);
    assert_eq!((kernels(&run).len(), run.lost(Loss::Undelivered)), (0, 1));
}

#[test]
fn an_exit_takes_what_has_finished_and_waits_for_nothing() {
    let run = Lab::new().record(&traced("--cuda-flush-interval 0", "init launch done sync hang"));
    assert_eq!((kernels(&run), run.lost(Loss::Undelivered)), (vec!["done"], 1));
}

#[test]
fn dropped_records_are_counted() {
    let run = Lab::new().record(&traced("", "init launch dropped launch dropped launch kept sync"));
    assert_eq!((kernels(&run), run.lost(Loss::DriverDropped)), (vec!["kept"], 2));
}

#[test]
fn a_capture_range_has_exactly_the_work_that_was_launched_in_it() {
    for (flags, begin, end) in
        [("-c cudaProfilerApi", "start", "stop"), ("-p wanted", "push wanted", "pop")]
    {
        let words = format!(
            "init launch a {begin} launch b {end} launch c {begin} launch d {end} launch e sync"
        );
        for (ending, expected) in [("stop", &["b"][..]), ("repeat", &["b", "d"])] {
            let run = Lab::new()
                .record(&traced(&format!("{flags} --capture-range-end {ending}"), &words));
            assert_eq!((&*kernels(&run), run.lost(Loss::Undelivered)), (expected, 0), "{flags}");
            assert!(
                run.of(Kind::Sync).is_empty()
                    && run.of(Kind::CudaCall).len()
                        == expected.len() * (1 + usize::from(begin == "start"))
            );
        }
    }
}

#[test]
fn nothing_is_traced_while_capture_is_off() {
    let flags = format!("--paused -e WAKELINE={}", Lab::PROGRAM);
    let round =
        "control start traced init launch on sync control stop launch off untraced launch off";
    // Turning tracing on takes a moment, which the first call waits for.
    let run = Lab::new()
        .record(&traced(&flags, &format!("init untraced launch off {round} {round} sync")));
    assert_eq!((kernels(&run), run.lost(Loss::Undelivered)), (vec!["on", "on"], 0));

    let run = Lab::new().record(&traced("--duration 1", "init untraced launch off sync"));
    assert!(kernels(&run).is_empty());
}

#[test]
fn each_process_has_its_own_work() {
    let words =
        "fork init launch worker sync exit init launch before sync fork exit launch after sync";
    let run = Lab::new().record(&traced("--cuda-flush-interval 0", words));
    assert_eq!(
        (kernels(&run), run.lost(Loss::Undelivered)),
        (vec!["worker", "before", "after"], 0)
    );
    assert!(
        run.only("worker").pid != run.only("before").pid
            && run.only("before").pid == run.only("after").pid
    );
}

#[test]
fn a_profiler_that_came_first_is_named_and_left_alone() {
    let words = "call R subscribe call R profile push range init launch one sync pop call R finish";
    let run = Lab::new().record(&traced("", &words.replace('R', &rival())));
    assert_eq!(run.outcome().stdout, "rival subscribes: 0\nrival got kind 10\n");
    run.outcome().says(&["CUDA is not traced: the profiler in librival.so holds CUPTI"]);
    assert!(run.of(Kind::CudaCall).is_empty() && run.names(Kind::Range) == ["range"]);
}

#[test]
fn a_profiler_that_comes_second_is_named() {
    let record = |words: &str| Lab::new().record(&traced("", &words.replace('R', &rival())));
    let run = record("load R init launch one call R subscribe launch two sync");
    assert_eq!(
        (&*run.outcome().stdout, kernels(&run)),
        ("rival subscribes: 39\n", vec!["one", "two"])
    );
    run.outcome().says(&["wakeline holds CUPTI", "librival.so was refused"]);

    let run = record(
        "load R init launch one sync call R profile launch two sync call R finish launch three",
    );
    assert_eq!((&*run.outcome().stdout, kernels(&run)), ("rival got kind 10\n", vec!["one"]));
    assert_eq!((run.named("cudaLaunchKernel_v7000").len(), run.lost(Loss::Undelivered)), (3, 0));
    run.outcome().says(&["librival.so took over CUPTI's records"]);
}
