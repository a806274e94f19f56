//! `--filter-time` and `--filter-nvtx`.

use super::support::*;

#[test]
fn filter_time_keeps_whole_events_by_their_start() {
    let build = |e: &mut Export| {
        e.kernel(999..1500, "a", 1).kernel(1000..1010, "b", 2);
        e.kernel(1999..5000, "c", 3).kernel(2000..2001, "d", 4);
    };
    for (filter, expected) in
        [("1000/2000", "3001,c 10,b"), ("/1us", "501,a"), ("0.002ms/", "1,d"), ("1s/", "")]
    {
        let table = stats(&format!("cuda_gpu_kern_sum --filter-time {filter}"), build);
        assert_eq!(table.pick("Total Time,Name").join(" "), expected, "{filter}");
    }
}

#[test]
fn filter_time_reaches_the_rules() {
    let table = analyze("cuda_api_sync --filter-time 100/", |e| {
        e.cuda_call(50..150, "cuCtxSynchronize", 1).cuda_call(200..210, "cuCtxSynchronize", 2);
    });
    assert_eq!(table.pick("Start"), ["200"]);
}

/// Each step launches a kernel that runs during the next.
fn steps(e: &mut Export) {
    for n in [2, 0, 1] {
        let at = 100 * n;
        launched(
            e.range(at..at + 90, "step"),
            at + 10..at + 20,
            at + 130..at + 140,
            &format!("k{n}"),
        );
    }
    e.domain(1, "lib").range(205..225, "step").with("domainId", 1);
    e.on_thread(100, 101).os_call(95..150, "before").os_call(180..500, "within");
}

#[test]
fn filter_nvtx_keeps_the_work_launched_in_one_instance() {
    for (filter, kernel) in [("step", "k0"), ("step/1", "k1"), ("step@lib", "k2")] {
        let table = stats(&format!("cuda_gpu_kern_sum --filter-nvtx {filter}"), steps);
        assert_eq!(table.pick("Name"), [kernel], "{filter}");
    }
    let calls = stats("osrt_sum --filter-nvtx step/1", steps);
    assert_eq!(calls.pick("Total Time,Name"), ["320,within"]);
}

#[test]
fn each_process_has_its_own_instance() {
    let table = stats("cuda_gpu_trace --filter-nvtx step", |e| {
        for (pid, kept, dropped) in [(100, 0, 1000), (200, 1000, 0)] {
            e.on_thread(pid, pid).range(kept..kept + 90, "step");
            launch(e, kept + 10, "kept", 1);
            launch(e, dropped + 10, "dropped", 2);
        }
        launch(e.on_thread(300, 300), 10, "without the range", 1);
    });
    assert_eq!(table.pick("Start,Name"), ["30,kept", "1030,kept"]);
}

#[test]
fn a_range_that_does_not_occur_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", steps);
    for (filter, name) in [("stop", "stop"), ("step/9", "step")] {
        sandbox.run(&format!("stats a.sqlite --filter-nvtx {filter}")).exits(1).says(&[name]);
    }
}
