//! Each test damages one good trace in one place, and expects that rule and no other.

use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use wakeline_prv_check::{Breach, Task, Trace, check, check_only};

const PRV: &str = "\
#Paraver (02/01/2026 at 10:30):900_ns:2(1,1):1:2(2:1,1:2),1
c:1:1:2:1:2
1:1:1:1:1:0:400:1
2:0:1:1:2:50:70:1:80:4096
2:2:1:2:1:100:70:2
2:0:1:1:2:200:70:2
2:0:1:1:2:300:70:0
2:0:1:1:2:350:70:0:80:0
1:1:1:1:1:400:900:1
3:1:1:1:1:400:450:2:1:2:1:100:880:4096:7
# a comment
2:2:1:2:1:900:70:0
";

const PCF: &str = "\
STATES
1 Running
STATES_COLOR
1 {0,0,255}

EVENT_TYPE
9 70 Call
VALUES
0 End
1 outer call
2 inner

EVENT_TYPE
0 80 Size
PRECISION 3
";

const ROW: &str = "\
LEVEL NODE SIZE 2
a
b

LEVEL THREAD SIZE 3
main
stream
rank 1
";

fn check_files(name: &str, prv: &[u8], pcf: &[u8], row: &[u8]) -> Result<Trace, Vec<Breach>> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [(name, prv), ("run.1.pcf", pcf), ("run.1.row", row)] {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let result = check(&folder.path().join(name));
    assert_eq!(check_only(&folder.path().join(name)).err(), result.clone().err());
    result
}

fn check_prv(name: &str, prv: &[u8]) -> Result<Trace, Vec<Breach>> {
    check_files(name, prv, PCF.as_bytes(), ROW.as_bytes())
}

fn rules(result: Result<Trace, Vec<Breach>>) -> Vec<u8> {
    let mut rules: Vec<_> = result.err().unwrap_or_default().iter().map(|b| b.rule).collect();
    rules.sort_unstable();
    rules.dedup();
    rules
}

/// The rules broken once `from`, which is in exactly one place of the three files, becomes `to`.
#[track_caller]
fn after(from: &str, to: &str) -> Vec<u8> {
    assert_eq!([PRV, PCF, ROW].concat().matches(from).count(), 1, "{from:?}");
    let [prv, pcf, row] = [PRV, PCF, ROW].map(|text| text.replace(from, to).into_bytes());
    rules(check_files("run.1.prv", &prv, &pcf, &row))
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_good_trace_is_parsed() {
    let trace = check_prv("run.1.prv", PRV.as_bytes()).unwrap();
    assert_eq!((trace.end_time, &trace.nodes[..]), (900, &[1, 1][..]));
    assert_eq!(trace.tasks, [Task { node: 1, threads: 2 }, Task { node: 2, threads: 1 }]);
    assert_eq!(trace.communicators[0].tasks, [1, 2]);
    assert_eq!(trace.row_label(1, 2), Some("stream"));
    assert_eq!(trace.row_label(2, 1), Some("rank 1"));
    assert_eq!(trace.row_label(1, 3), None);
    assert_eq!((trace.type_labelled("Size"), trace.precision[&80]), (Some(80), 3));

    let spans: Vec<_> = trace.spans_of(70).map(|s| (s.task, &*s.label, s.begin, s.end)).collect();
    assert_eq!(spans, [(1, "outer call", 50, 350), (2, "inner", 100, 900), (1, "inner", 200, 300)]);
    assert_eq!(trace.spans[0].others, [(80, 4096)]);
    assert_eq!(trace.events_of(80).map(|event| event.value).collect::<Vec<_>>(), [4096, 0]);
    let message = trace.messages_with_tag(7).next().unwrap();
    assert_eq!((message.from, message.to, message.physical_receive), ((1, 1), (2, 1), 880));

    assert_eq!(check_prv("run.1.prv.gz", &gzip(PRV)).unwrap(), trace);
}

#[test]
fn header_rules() {
    assert_eq!(after("900_ns", "900"), [1]);
    assert_eq!(after("900_ns", "900_us"), [1]);
    assert_eq!(after("#Paraver", "# first\n#Paraver"), [1]);
    assert_eq!(after("02/01/2026", "2026-01-02"), [1]);
    assert_eq!(after("2(2:1,1:2)", "2:(2:1,1:2)"), [1]);
    assert_eq!(after("2(2:1,1:2)", "3(2:1,1:2)"), [1]);
    assert_eq!(after("2(2:1,1:2)", "3(2:1,1:2,0:1)"), [2]);
    assert_eq!(after(":1:2(2:1,1:2)", ":2:2(2:1,1:2):0()"), [2]);
    assert!(after(":1:2(2:1,1:2),1", ":0").contains(&2));
    assert_eq!(after("2(2:1,1:2)", "2(2:1,1:0)"), [3, 7]);
    assert_eq!(after("2(2:1,1:2)", "2(2:1,1:3)"), [3, 7]);
    assert_eq!(after("2(1,1)", "2(1,65534)"), []);
    assert_eq!(after("2(1,1)", "2(1,65535)"), [8]);
    assert_eq!(after("2(2:1,1:2)", "2(65535:1,1:2)"), [8, 21]);
}

#[test]
fn communicator_rules() {
    assert_eq!(after("1:2),1", "1:2),2"), [4]);
    assert_eq!(after("1:2),1", "1:2)"), [4]);
    assert_eq!(after("1:2),1\n", "1:2),2\nc:1:1:1:1\n"), [4]);
    assert_eq!(after("c:1:1:2:1:2", "c:1:1:2:0:1"), [4]);
    assert_eq!(after("c:1:1:2:1:2", "c:1:1:3:1:2"), [4]);
}

#[test]
fn a_trace_needs_a_record() {
    assert_eq!(after(&PRV[PRV.find("1:1:1:1:1:0").unwrap()..], ""), [5]);
    assert_eq!(rules(check_prv("run.1.prv", b"")), [1, 5]);
}

#[test]
fn records_name_real_objects() {
    for who in ["0:0:1:1", "0:2:1:1", "0:1:0:1", "0:1:3:1", "0:1:1:0", "0:1:2:2"] {
        assert_eq!(after("# a comment", &format!("2:{who}:500:80:1")), [6], "{who}");
    }
    assert_eq!(after("450:2:1:2:1", "450:2:1:2:2"), [6]);
    assert_eq!(after("450:2:1:2:1", "450:1:1:2:1"), [7]);
    assert_eq!(after("2(1,1)", "0"), [7]);
}

#[test]
fn fields_are_plain_integers() {
    for line in ["", "5:1", "1:0:1:2:1:500:600", "2:0:1:1:1:500", "2:0:1:1:1:500:80:1:80"] {
        assert_eq!(after("# a comment", line), [9], "{line}");
    }
    for value in ["1.5", "+1", "", " 1", "1\r", "nan"] {
        assert_eq!(after("# a comment", &format!("2:0:1:1:1:500:80:{value}")), [9], "{value}");
    }
    assert_eq!(after("900:70:0\n", "900:70:0"), [9]);
}

#[test]
fn time_rules() {
    assert_eq!(after("1:100:880", "1:-100:880"), [10]);
    assert_eq!(after(":880:", ":9007199254740992:"), [10]);
    assert_eq!(after("900_ns", "9007199254740992_ns"), [10]);
    assert_eq!(after("400:900:1", "400:399:1"), [11]);
    assert_eq!(after(":880:", ":901:"), [11]);
    assert_eq!(after("2:200:70", "2:99:70"), [12]);
    assert_eq!(after("400:450", "400:399"), [12]);
    assert_eq!(after(":880:", ":449:"), [19]);
    assert_eq!(after(":880:", ":450:"), []);
}

#[test]
fn state_rules() {
    assert_eq!(after("0:400:1", "0:401:1"), [13]);
    assert_eq!(after("400:900:1", "400:400:1"), [14]);
}

#[test]
fn span_rules() {
    assert_eq!(after("2:2:1:2:1:900:70:0\n", ""), [15]);
    assert_eq!(after("2:2:1:2:1:100:70:2\n", ""), [15]);
    assert_eq!(after("100:70:2", "100:70:3"), [15]);
    let ends = "300:70:0\n2:0:1:1:2:350:70:0:80:0";
    assert_eq!(after(ends, "300:70:0:80:0\n2:0:1:1:2:350:70:0"), [16]);
    assert_eq!(after(ends, "200:70:0:80:0\n2:0:1:1:2:350:70:0"), [14]);
    assert_eq!(after(ends, "200:70:0\n2:0:1:1:2:350:80:0:70:0"), []);
}

#[test]
fn number_rules() {
    assert_eq!(after(":80:4096", ":2147483648:1"), [17]);
    assert_eq!(after("400:900:1", "400:900:2147483648"), [17]);
    assert_eq!(after("2 inner\n", "2 inner\n2147483648 hashed\n"), [17]);
    assert_eq!(after(":80:4096", ":80:9007199254740991"), []);
    for value in ["-1", "9007199254740992", "99999999999999999999999"] {
        assert_eq!(after(":80:4096", &format!(":80:{value}")), [18], "{value}");
    }
}

#[test]
fn pcf_rules() {
    assert_eq!(after("VALUES\n", "VALUES 3\n"), [20]);
    assert_eq!(after("EVENT_TYPE\n0 80", "0 80"), [20]);
    assert_eq!(after("\nEVENT_TYPE\n0 80", "0 80"), [20]);
    assert_eq!(after("0 End", "0 "), [20]);
    assert_eq!(after("outer call", "outer\ncall"), [20]);
    assert_eq!(after("inner\n\n", "inner\n \n"), [20]);
    assert_eq!(after("Call\n", "Call\r\n"), [20]);
    assert_eq!(after("0 80 Size\n", "0 80 Size\n0 80 Other\n"), [20]);
    assert_eq!(after("2 inner\n", "2 inner\n2 other\n"), [20]);
    assert_eq!(after("0 80 Size", "0 81 Size"), [20]);
    assert_eq!(after("1 Running\n", ""), [20]);
    assert_eq!(after("1 {0,0,255}\n", ""), [20]);
}

#[test]
fn row_rules() {
    assert_eq!(after("stream\n", ""), [21]);
    assert_eq!(after("stream\n", "two\nlines\n"), [21]);
    assert_eq!(after("SIZE 3\nmain\n", "SIZE 2\n"), [21]);
    assert_eq!(after("LEVEL NODE", "LEVEL HOST"), [21]);
}

#[test]
fn compression_rules() {
    let (first, second) = PRV.split_at(PRV.find("# a comment").unwrap());
    assert_eq!(rules(check_prv("run.1.prv.gz", &[gzip(first), gzip(second)].concat())), [22]);
    assert_eq!(rules(check_prv("run.1.prv.gz", &gzip(PRV)[..60])), [22]);
    assert_eq!(rules(check_prv("run.1.prv.gz", PRV.as_bytes())), [22]);
    assert_eq!(rules(check_prv("run.1.prv", &gzip(PRV))), [22]);
    assert_eq!(rules(check_files("run.1.prv", PRV.as_bytes(), PCF.as_bytes(), &gzip(ROW))), [22]);
}

#[test]
fn missing_files_are_breaches() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(rules(check(&folder.path().join("run.prv"))), [1, 20, 21]);
}

#[test]
fn a_common_breach_does_not_hide_a_rare_one() {
    let prv = format!("{PRV}{}2:0:1:9:1:900:80:1\n", "junk\n".repeat(1000));
    let breaches = check_prv("run.1.prv", prv.as_bytes()).unwrap_err();
    assert_eq!(breaches.len(), 11);
    assert_eq!(breaches[10].to_string(), "rule 6, line 1013: the header has no thread 1.9.1");
}
