use super::*;

fn rank(rank: i64) -> String {
    rank_trace((rank, 3), launched("k", (1, 10 + rank), (20, 30)).into())
}

#[test]
fn a_folder_gives_its_traces_in_any_compression_and_no_other_json() {
    let sandbox = Sandbox::new();
    for (number, (extension, pack)) in (0..).zip(pack::FORMATS) {
        sandbox.write(&format!("job/{number}.json.{extension}"), pack(rank(2 - number).as_bytes()));
    }
    sandbox.write("job/config.json", r#"{"lr": 0.1}"#).write("job/0.json", rank(2));
    let info = sandbox.info("job");
    assert_eq!([0, 1, 2].map(|at| &info["ranks"][at]["offset_ns"]), [0, 1000, 2000]);
    assert_eq!(info["ranks"][0]["file"], "job/2.json.zst");
    assert!(info["warnings"][0].as_str().unwrap().contains("another copy"), "{info}");
    assert_eq!(sandbox.files("../tmp"), [""; 0]);
}

#[test]
fn a_missing_or_empty_rank_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("job/a.pt.trace.json", rank(0)).write("job/b.pt.trace.json", "");
    sandbox.refuses("job", 1, &["b.pt.trace.json", "is empty"]);
    sandbox.run("info --skip-bad job").exits(0).says(&["1 of at least 3 ranks", "missing: 1-2"]);
}

#[test]
fn a_large_trace_converts_to_the_same_bytes_on_any_number_of_threads() {
    let step = |at: i64| launched(&format!("k{}", at % 7), (at, at / 3 * 9), (at * 4, at * 4 + 3));
    let sandbox = with_trace(trace((1..8000).flat_map(step)));
    let [one, many] = [1, 5].map(|jobs| {
        assert_eq!(sandbox.convert(&format!("a.json --jobs {jobs}")).kernels().len(), 7999);
        sandbox.trace_files("out")
    });
    assert!(one == many);
}
