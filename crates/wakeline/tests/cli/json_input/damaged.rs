use super::*;

fn event(name: &[u8], ts: u32) -> Vec<u8> {
    let head = br#"{"ph": "X", "cat": "python_function", "name": ""#;
    [head, name, format!("\", \"pid\": 1, \"tid\": 1, \"ts\": {ts}, \"dur\": {ts}}},\n").as_bytes()]
        .concat()
}

fn around(middle: &[u8]) -> Vec<u8> {
    let tail = br#"], "baseTimeNanoseconds": 1700000000000000000}"#;
    [&br#"{"traceEvents": ["#[..], &event(b"first", 1), middle, &event(b"last", 3), tail].concat()
}

#[test]
fn raw_quotes_and_line_breaks_in_a_name_are_repaired() {
    let sandbox = with_trace(around(&event(b"f(\"a\")\n(1): <module>\xff\x1b", 2)));
    assert_eq!(sandbox.info("a.json")["notes"], json!({"repaired": 1, "not_utf8": 1}));
    let outcome = sandbox.run("stats -r nvtx_sum a.json").exits(0);
    outcome.prints(&[":first", "f(\"a\")\\n(1): <module>\u{fffd}\\u{1b}", ":last"]);
}

#[test]
fn an_event_that_is_beyond_repair_is_skipped_and_told() {
    for middle in [&b"{\"ph\": \"X\", \"name\": \"cut\n"[..], b"\0\0\0", b"{\"args\": {\"a\": [1,"]
    {
        let sandbox = with_trace(around(middle));
        let info = sandbox.info("a.json");
        assert_eq!((&info["events"]["nvtx"], &info["notes"]["damaged"]), (&json!(2), &json!(1)));
        assert_eq!(info["origin_utc_ns"], 1_700_000_000_000_001_000i64);
        let place = format!("byte {}", r#"{"traceEvents": ["#.len() + event(b"first", 1).len());
        sandbox.run("stats -q a.json").exits(0).says(&["a.json", "damaged", &place]);
    }
}

#[test]
fn a_file_that_is_cut_short_is_read_as_far_as_it_goes() {
    let text = around(&(0..5000).flat_map(|at| event(b"op", at + 2)).collect::<Vec<_>>());
    let packed = pack::gzip(&text);
    for cut in [&text[..text.len() / 2], &packed[..packed.len() / 2]] {
        let info = with_trace(cut).info("a.json");
        assert!((2000..3000).contains(&info["events"]["nvtx"].as_u64().unwrap()), "{info}");
        assert!(info["warnings"][0].as_str().unwrap().contains("cut short"));
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let deep = format!("{{\"ph\": \"i\", \"args\": {}", "[".repeat(100_000));
    let bomb = [&b"[{\"ph\": \"i\"},"[..], &vec![b' '; 80 << 20]].concat();
    for (text, words) in [
        (around(deep.as_bytes()), "64 levels"),
        (around(&event(&vec![b'x'; 2 << 20], 2)), "longer than 1 MiB"),
        (around(&event(&vec![b'x'; 17 << 20], 2)), "longer than 16 MiB"),
        (zstd::encode_all(&bomb[..], 1).unwrap(), "500 times"),
        (br#"{"name": "a package"}"#.to_vec(), "not a trace"),
    ] {
        with_trace(text).refuses("a.json", 1, &["a.json", words, "help:"]);
    }
}
