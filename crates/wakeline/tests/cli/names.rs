//! Names that could break a file format or drive a terminal stay plain text.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::*;

const HOSTILE: &str = "a\nEVENT_TYPE\r\x1b[2J\0\u{9b}\x7fz";

#[track_caller]
fn assert_plain(text: &str) {
    let control = text.chars().find(|&c| c.is_control() && c != '\n' && c != '\t');
    assert_eq!(control, None, "in {text:?}");
}

fn hostile_everywhere() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.host(HOSTILE).gpu(0).with("name", HOSTILE).with("uuid", HOSTILE);
        tagged(e.process_name(HOSTILE).thread_name(HOSTILE), HOSTILE);
        e.domain(1, HOSTILE).range(0..9, HOSTILE).with("domainId", 1);
        e.with("jsonText", serde_json::json!({ HOSTILE: HOSTILE }).to_string().as_str());
        e.mark(5, HOSTILE).os_call(0..9, HOSTILE).mpi_call(0..9, HOSTILE).diagnostic(3, HOSTILE);
        e.gpu_metric_name(0, 0, HOSTILE).gpu_metric(5, 0, 0, 1);
        e.nic(0, HOSTILE).nic_metric_name(0, HOSTILE, HOSTILE).nic_metric(0..9, 0, 0, 1);
        e.on_thread(50, 50).process_name(HOSTILE).os_call(0..9, "poll");
        e.sql("CREATE TABLE \"t\x1b[2J\" (start, end); INSERT INTO \"t\x1b[2J\" VALUES (1, 2)");
    });
    sandbox
}

#[test]
fn control_characters_are_escaped_in_the_trace_and_the_summary() {
    let sandbox = hostile_everywhere();
    let trace = sandbox.convert("a.sqlite");
    let label = &trace.only(KERNEL).label;
    assert!(label.starts_with("a\\nEVENT_TYPE") && label.ends_with('z'), "{label}");
    for file in sandbox.trace_files("out") {
        assert_plain(&String::from_utf8(file).unwrap());
    }
    assert_plain(&trace.outcome.stderr);
}

#[test]
fn control_characters_are_escaped_by_info_and_in_errors() {
    let sandbox = hostile_everywhere();
    let text = sandbox.run("info a.sqlite").exits(0).stdout;
    assert_plain(&text);
    assert!(!text.contains("\nEVENT_TYPE"), "{text}");
    assert!(sandbox.info("a.sqlite")["hosts"][0]["name"].as_str().unwrap().ends_with('z'));
    assert_plain(&sandbox.refuses("a.sqlite --filter-nvtx a", 1, &[]).stderr);
}

#[test]
fn bytes_that_are_not_utf8_are_replaced() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        tagged(e.host("bad").gpu(0).range(0..9, "bad"), "bad");
        e.sql(
            "UPDATE StringIds SET value = CAST(x'61f862' AS TEXT) WHERE value = 'bad';
             UPDATE NVTX_EVENTS SET text = CAST(x'61f862' AS TEXT);
             UPDATE TARGET_INFO_SYSTEM_ENV SET value = CAST(x'61f862' AS TEXT);
             UPDATE TARGET_INFO_GPU SET name = CAST(x'61f862' AS TEXT)",
        );
    });
    let trace = sandbox.convert("a.sqlite");
    let label = &trace.only(KERNEL).label;
    assert!(label.starts_with('a') && label.ends_with('b') && label.len() > 2, "{label}");
    assert!(sandbox.trace_files("out").iter().all(|file| str::from_utf8(file).is_ok()));
    assert!(sandbox.info("a.sqlite")["hosts"][0]["devices"][0]["name"].is_string());
}

#[test]
fn empty_and_blank_names_still_give_labels() {
    let trace = convert(|e| {
        e.host(" ").thread_name("").os_call(0..9, "").os_call(10..19, "  ");
    });
    assert_eq!(trace.labels(OS_CALL)[0], "(unnamed)");
    assert_eq!(trace.times(OS_CALL), [(0, 9), (10, 19)]);
}

#[test]
fn names_that_look_like_the_formats_own_words_are_only_names() {
    let trace = convert(|e| {
        e.host("LEVEL THREAD SIZE 1").kernel(0..9, "VALUES", 1).kernel(10..19, "0 End", 2);
    });
    assert_eq!(trace.labels(KERNEL), ["VALUES", "0 End"]);
    assert_eq!(trace.labels_at("NODE").len(), 1);
}

#[test]
fn a_name_that_overflows_many_pages_is_whole() {
    let name = "Tensor<float, 3>, ".repeat(3000) + "end";
    let trace = convert(|e| _ = e.kernel(0..9, "k", 1).with("demangledName", Cell::Name(&name)));
    assert!(trace.only(KERNEL_FULL_NAME).label == name);
}

#[test]
fn file_names_are_escaped_in_messages() {
    let sandbox = Sandbox::new();
    sandbox.export("good/\x1b[2J\n.sqlite", |e| tagged(e, "gemm"));
    sandbox.write("bad/\x1b[2J\n.sqlite", "");
    assert_plain(&sandbox.convert("good").outcome.stderr);
    assert_plain(&sandbox.run("info good").exits(0).stdout);
    assert_plain(&sandbox.refuses("bad", 1, &[".sqlite"]).stderr);
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "its file systems take only UTF-8 names")]
fn file_names_need_not_be_utf8() {
    let sandbox = Sandbox::new();
    let name = OsStr::from_bytes(b"r\xe9sultat 1?#%.sqlite");
    sandbox.export("job/a", |e| tagged(e, "gemm"));
    std::fs::rename(sandbox.path("job/a"), sandbox.path("job").join(name)).unwrap();
    let input = std::path::Path::new("job").join(name);
    let output = sandbox.command("convert -o out.prv").arg(input).output().unwrap();
    assert_eq!(sandbox.checked("out.prv", Outcome::new(output)).labels(KERNEL), ["gemm"]);
    assert!(sandbox.info("job")["ranks"][0]["file"].as_str().unwrap().contains("sultat"));
}
