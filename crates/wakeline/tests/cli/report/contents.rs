//! What the page says about one run.

use serde_json::Value;
use wakeline_synth::faults::{FaultKind, Scenario, Size};

use super::*;

fn json(sandbox: &Sandbox, line: &str) -> Value {
    serde_json::from_str(&sandbox.run(&format!("{line} --format json")).exits(0).stdout).unwrap()
}

#[test]
fn it_says_what_the_other_commands_say() {
    let sandbox = Sandbox::new();
    let page = Html::of(sandbox.job(8, 12), "job");
    let verdict = json(&sandbox, "verdict job");
    let sentences = verdict["sentences"].as_array().unwrap().iter();
    page.part("verdict").says(&sentences.map(|one| one.as_str().unwrap()).collect::<Vec<_>>());

    let findings = page.part("findings").text();
    let place = |one: &Value| findings.find(one["title"].as_str().unwrap()).unwrap();
    let places: Vec<_> = verdict["findings"].as_array().unwrap().iter().map(place).collect();
    assert!(places.len() >= 3 && places.is_sorted(), "{findings}");

    let metrics = &json(&sandbox, "efficiency job")["runs"][0]["metrics"];
    let line =
        |label: &str, key: &str| format!("{label} {:.1}%", metrics[key].as_f64().unwrap() * 100.0);
    page.part("efficiency").says(&[
        &line("Host Parallel efficiency", "parallel_efficiency"),
        &line("Device Parallel efficiency", "device_parallel_efficiency"),
        &line("Orchestration", "device_orchestration_efficiency"),
    ]);

    let worst = &json(&sandbox, "stragglers job")["stragglers"][0];
    let [host, uuid] = ["host", "gpu_uuid"].map(|key| worst[key].as_str().unwrap());
    page.part("stragglers").says(&[
        uuid,
        &format!("--exclude={host}"),
        "12 whole steps",
        "Critical path",
    ]);
    page.part("clocks").says(&["synthetic02"]);
}

#[test]
fn a_blocked_host_counts_for_the_mean_rank_and_only_while_its_gpu_could_gain() {
    let sandbox = Sandbox::new();
    job(&sandbox, "job", 2, |e, rank| {
        e.gpu(rank).on_stream(rank, 7).cuda_call(ms(0..1), "cudaLaunchKernel", 1);
        e.kernel(ms(10..100), "work", 1).cuda_call(ms(1..100), "cudaDeviceSynchronize", 2);
    });
    let findings = Html::of(&sandbox, "job").part("findings");
    let text = findings.says(&["2 cases on 2 ranks, with 198.000 ms in all"]).text();
    let (_, after) = text.split_once("-r cuda_api_sync").unwrap();
    assert!(after.starts_with(" lists them. at most 10.0 ms · 10.0%"), "{after}");
}

#[test]
fn sections_say_what_the_trace_lacks() {
    let sandbox = Sandbox::new();
    let page = Html::of(sandbox.export("a.sqlite", |e| _ = e.range(ms(0..5), "all")), "a.sqlite");
    page.part("verdict").says(&["Parallel efficiency n/a", "Median step n/a"]);
    page.part("efficiency").says(&["nothing to measure"]);
    page.part("ranks").says(&["there is no heat map"]);
    page.part("stragglers").says(&["No iterations were found"]);
    page.part("kernels").says(&["No kernel was recorded"]);
    page.part("communication").says(&["there is no matrix"]);
    assert!(!page.text().contains("NaN"));
}

#[test]
fn warnings_and_notes_are_in_the_page_even_when_quiet() {
    let sandbox = Sandbox::new();
    job(&sandbox, "job", 2, |e, _| {
        e.mpi_call(ms(1..2), "MPI_Comm_split").range(Range { start: 9, end: 5 }, "backwards");
    });
    let page = Html::of(sandbox.write("job/2.sqlite", "junk"), "job --skip-bad --quiet");
    page.part("verdict").says(&["come with 1 warning"]);
    page.part("notes").says(&[
        "Warning skipped:",
        "2.sqlite",
        &format!("Note 2 {}", Loss::Backwards.text()),
    ]);
}

#[test]
fn names_stay_text() {
    let name = format!("<b x=\"'>&lt;\u{202e}\x1b\n{}", "w".repeat(100_000));
    let sandbox = Sandbox::new();
    for host in ["<i>a", "<i>b"] {
        sandbox.export(&format!("<u>/{host}.sqlite"), |e| {
            tagged(e.host(&format!("{host}{name}")).gpu(0).diagnostic(3, &name), &name);
        });
    }
    let page = Html::of(&sandbox, "<u>");
    page.part("kernels").says(&[r"&lt;b x=&quot;'&gt;&amp;lt;\u{202e}\u{1b}\nwww"]);
    page.says(&["&lt;u&gt;", "&lt;i&gt;b"]);
    for markup in ["<b ", "<i>", "<u>", "\u{202e}", "\x1b", "\nww"] {
        assert!(!page.0.contains(markup), "{markup:?}");
    }
    assert!(page.0.len() < 60_000);
}

#[test]
fn a_hang_comes_first_and_has_no_bound() {
    let sandbox = Sandbox::new();
    let scenario = Scenario::from_seed(5, FaultKind::Hang, Size { gpus: 8, steps: 10 }).unwrap();
    let truth = scenario.write(sandbox.place("job/any").parent().unwrap()).unwrap();
    let (page, missing) = (Html::of(&sandbox, "job"), truth.guilty[0].rank);
    page.part("stragglers").says(&[&format!("Hang: rank {missing} never entered")]);
    let first = page.part("findings").0.split("<li>").nth(1).map(|item| Html(item.into()));
    first.unwrap().says(&["The job hung", "No bound"]);
}
