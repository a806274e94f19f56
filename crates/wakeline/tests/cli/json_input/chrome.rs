use super::*;

#[test]
fn spans_marks_counters_and_flows_of_any_program_are_read() {
    let sandbox = with_trace(
        r#"[{"ph":"E","pid":"app","tid":"main","ts":9},
        {"ph":"B","name":"outer","pid":"app","tid":"main","ts":0,"args":{"file":"a.c"}},
        {"ph":"E","pid":"app","tid":"main","ts":10},
        {"ph":"B","name":"open","pid":"app","tid":"main","ts":12},
        {"ph":"b","name":"load","cat":"net","id":"0x1","pid":"app","tid":"main","ts":1},
        {"ph":"e","name":"load","cat":"net","id":"0x1","pid":"app","tid":2,"ts":5},
        {"ph":"f","id":1,"pid":"app","tid":2,"ts":4}, {"ph":"s","id":1,"pid":"app","tid":"main","ts":2},
        {"ph":"s","id":2,"pid":"app","tid":2,"ts":2},
        {"ph":"C","name":"heap","pid":"app","ts":3,"args":{"used":5,"free":1.5,"bad":nan}},
        {"ph":"I","name":"tick","pid":"app","tid":2,"ts":20}, {"ph":"O","ts":1}, {}]"#,
    );
    let info = sandbox.info("a.json");
    let counts = ["nvtx_pushpop", "nvtx_startend", "nvtx_mark", "cpu_counters", "link"];
    assert_eq!(counts.map(|kind| &info["events"][kind]), [2, 1, 1, 2, 1]);
    assert_eq!(info["notes"], json!({"no_value": 1, "no_begin": 1, "lone_flows": 1}));
    assert_eq!(info["unread_tables"], json!([{"name": "events of phase O", "rows": 1}]));
    let ranges = sandbox.stats("-r nvtx_sum a.json").pick("Total Time (ns),Range");
    assert_eq!(ranges, ["9000,:outer", "4000,net:load"]);
    assert_eq!(sandbox.convert("a.json").noted(Loss::Unfinished), 1);
    let [_, labels, rows] = sandbox.trace_files("out").map(|text| String::from_utf8(text).unwrap());
    assert!(labels.contains("heap used") && labels.contains("a.c") && rows.contains("main"));
}
