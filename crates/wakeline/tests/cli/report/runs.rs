//! Several runs in one page.

use super::*;

/// Each rank runs one kernel, on a GPU of its own, in a capture that starts `late_s` late.
fn run(sandbox: &Sandbox, folder: &str, ranks: i64, (kernel_ms, late_s): (i64, i64)) {
    job(sandbox, folder, ranks, |e, rank| {
        e.session_start(DEFAULT_EPOCH_NS + late_s * 1000 * MS).session_length(kernel_ms * MS);
        e.gpu(rank).on_stream(rank, 7).kernel(ms(0..kernel_ms), "work", 1);
    });
}

fn three_runs() -> Sandbox {
    let sandbox = Sandbox::new();
    run(&sandbox, "two", 2, (100, 0));
    run(&sandbox, "slower", 2, (120, 60));
    run(&sandbox, "four", 4, (80, 120));
    sandbox
}

#[test]
fn scaling_sets_runs_against_the_smallest() {
    let sandbox = three_runs();
    let page = Html::of(&sandbox, "--scaling four two --strong");
    page.part("scaling").says(&[
        "Strong scaling (as asked)",
        "From 2 to 4 GPUs, the speedup is 1.25× of an ideal 2.00×",
        "Global efficiency goes from 100.0% to 62.5%",
        "falls most is Global efficiency › Computation scalability",
    ]);
    page.part("verdict").says(&["4 ranks"]);
    assert!(page.0 == Html::of(&sandbox, "--scaling two four --strong").0);
    Html::of(&sandbox, "--scaling four two --work 3,1").says(&["speedup is 3.75×"]);
}

#[test]
fn a_diff_is_b_less_a() {
    let sandbox = three_runs();
    let page = Html::of(&sandbox, "--diff two slower");
    page.part("diff").says(&["A 100 ms B 120 ms Change +20.0%", "+20.0 ms"]);
    page.part("verdict").says(&["ran for 120.000 ms"]);
    Html::of(&sandbox, "--diff slower two").part("diff").says(&["Change -16.7%"]);
    assert!(Html::of(&sandbox, "--diff two four").has("diff"));
}

#[test]
fn inputs_that_claim_the_same_ranks_are_runs_in_order_of_time() {
    let sandbox = three_runs();
    let page = Html::of(&sandbox, "slower two");
    page.says(&["taken as 2 runs, because they claim the same ranks", "Change +20.0%"]);
    assert!(page.0 == Html::of(&sandbox, "two slower").0);
    let files = "slower/1.sqlite two/0.sqlite slower/0.sqlite two/1.sqlite";
    Html::of(&sandbox, files).says(&["taken as 2 runs", "Change +20.0%"]);
    assert!(Html::of(&sandbox, "four two").has("scaling"));
    Html::of(&sandbox, "four two slower").says(&["Scaling of 3 runs"]);
    sandbox.run("report -o out.html two slower").exits(0).says(&["note: ", "2 runs", "--one-run"]);
}

#[test]
fn one_run_overrides_the_guess() {
    let page = Html::of(&three_runs(), "--one-run two slower");
    assert!(!page.has("runs"));
    page.says(&["4 ranks", "rank numbers repeat"]);
}

#[test]
fn captures_that_do_not_overlap_are_runs_unless_their_ranks_differ() {
    let sandbox = Sandbox::new();
    for (name, start_ms, rank) in
        [("a", 0, None), ("b", 5, None), ("c", 50, None), ("d", 0, Some(0)), ("e", 50, Some(1))]
    {
        sandbox.export(&format!("{name}.sqlite"), |e| {
            e.session_start(DEFAULT_EPOCH_NS + start_ms * MS).session_length(10 * MS);
            rank.into_iter().for_each(|rank| _ = e.mpi_rank(rank, 2));
            e.kernel(ms(0..10), "work", 1);
        });
    }
    Html::of(&sandbox, "a.sqlite c.sqlite")
        .says(&["2 runs, because their captures do not overlap"]);
    for one in ["a.sqlite b.sqlite", "d.sqlite e.sqlite", "a.sqlite a.sqlite"] {
        assert!(!Html::of(&sandbox, one).has("runs"), "{one}");
    }
}

#[test]
fn each_paraver_trace_is_a_run() {
    let sandbox = three_runs();
    sandbox.place("traces/two.prv");
    for name in ["two", "four"] {
        sandbox.run(&format!("convert -o traces/{name}.prv {name}")).exits(0);
    }
    for inputs in ["traces", "traces/two.prv traces/four.prv", "traces/two.prv four"] {
        Html::of(&sandbox, inputs).says(&["a Paraver trace holds a whole job", "From 2 to 4 GPUs"]);
    }
}

#[test]
fn flags_that_do_not_fit_are_refused() {
    let sandbox = three_runs();
    let refuses = |line: &str, word| {
        _ = sandbox.run(&format!("report -o out.html {line}")).exits(2).says(&[word])
    };
    refuses("--diff two", "two runs");
    refuses("--diff --scaling two four", "--scaling");
    refuses("--weak two four", "--scaling");
    refuses("--scaling --work 1 two four", "--work");
    assert!(!sandbox.path("out.html").exists());
}
