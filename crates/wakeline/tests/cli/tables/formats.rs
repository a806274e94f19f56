//! Each format, with its arguments and with names that could break it.

use serde_json::{Value, json};

use super::support::*;

/// nvtx_sum is no use here: its names begin with their domain.
fn kernels(format: &str, names: &[&str]) -> String {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        (0..).zip(names).for_each(|(n, name)| _ = e.kernel(0..1_234_567 - n, name, 1));
    });
    sandbox.run(&format!("stats a.sqlite -q -r cuda_gpu_kern_sum -f {format}")).exits(0).stdout
}

#[track_caller]
fn line_with<'a>(text: &'a str, word: &str) -> &'a str {
    text.lines().find(|line| line.contains(word)).unwrap_or_else(|| panic!("{word}:\n{text}"))
}

const HOSTILE: [&str; 6] = [
    "a,b \"quoted\" \\",
    "line\nbreak\rreturn",
    "tab\tbed",
    "\x1b[31mred\x07\u{9b}2J",
    "<script>alert(1)</script>&amp;",
    "核 é",
];

#[test]
fn column_puts_numbers_right_with_separators_and_text_left() {
    let text = kernels("column", &["long_kernel", "k"]);
    let [header, row] = ["Total Time", "long_kernel"].map(|word| line_with(&text, word));
    let cells = "50.0 1,234,567 1 1,234,567.0 1,234,567.0 1,234,567 1,234,567 0.0 long_kernel";
    assert_eq!(row.split_whitespace().collect::<Vec<_>>().join(" "), cells);
    let end_of = |line: &str, word: &str| line.find(word).unwrap() + word.len();
    assert_eq!(end_of(row, "1,234,567"), end_of(header, "Total Time (ns)"));
    assert_eq!(line_with(&text, "1,234,566").find('k'), row.find("long_kernel"));
    assert_eq!(kernels(".", &["long_kernel", "k"]), text);
}

#[test]
fn table_adds_boxes() {
    let text = kernels("table", &["gemm"]);
    assert_eq!(line_with(&text, "gemm").matches(['|', '│']).count(), 10, "{text}");
}

#[test]
fn column_and_table_take_nohdr_nofmt_and_widths() {
    for format in ["column", "table"] {
        let text = kernels(&format!("{format}:nohdr:nofmt"), &["gemm"]);
        assert!(text.contains(" 1234567.0 ") && !text.contains("Total Time"), "{text}");
        let text = kernels(&format!("{format}:0:3:.:0:0:0:0:0:6"), &["long_kernel"]);
        assert!(line_with(&text, "long_…").contains("1,234,567"), "{text}");
        assert!(text.contains("Instances") && !text.contains("Avg"), "{text}");
    }
}

#[test]
fn a_pipe_cuts_text_at_a_hundred_characters_unless_nolimit() {
    let name = "é".repeat(150);
    assert!(kernels("column", &[&name]).contains(&format!(" {}…", "é".repeat(99))));
    assert!(kernels("column:nolimit", &[&name]).contains(&name));
}

#[test]
fn a_wide_number_after_many_rows_is_not_cut() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        (0..3000).for_each(|n| _ = e.cuda_call(n..n + 1, "cuInit", 1));
        e.cuda_call(123_456_789_012_345..123_456_789_012_346, "cuInit", 1);
    });
    sandbox.run("stats a.sqlite -r cuda_api_trace").exits(0).prints(&["123,456,789,012,345"]);
}

#[test]
fn csv_and_tsv_have_bare_numbers_and_take_nohdr() {
    let row = "100.0,1234567,1,1234567.0,1234567.0,1234567,1234567,0.0,gemm\n";
    assert_eq!(kernels("csv:nohdr", &["gemm"]), row);
    assert_eq!(kernels("tsv:nohdr", &["gemm"]), row.replace(',', "\t"));
    assert_eq!(kernels("tsv", &["gemm"]), kernels("csv", &["gemm"]).replace(',', "\t"));
}

#[test]
fn csv_and_json_give_any_name_back() {
    assert_eq!(Table::parse(&kernels("csv", &HOSTILE)).pick("Name"), HOSTILE);
    let rows: Vec<Value> = serde_json::from_str(&kernels("json", &HOSTILE)).unwrap();
    assert_eq!(rows.iter().map(|row| row["Name"].as_str().unwrap()).collect::<Vec<_>>(), HOSTILE);
}

#[test]
fn tsv_keeps_its_lines_and_cells() {
    for (format, tab) in [("tsv", "tab bed"), ("tsv:esc", "tab\\tbed")] {
        let text = kernels(format, &HOSTILE);
        let cells: Vec<_> = text.lines().map(|line| line.split('\t').count()).collect();
        assert_eq!(cells, [9; 7]);
        assert!(text.contains(tab) && !text.contains('\r'), "{text}");
    }
}

#[test]
fn text_that_a_spreadsheet_would_run_stays_text() {
    let formulas = ["=1+1", "+1", "-1", "@SUM(A1,A2)", "\t=1", "\r=1"];
    let guarded = formulas.map(|formula| format!("'{formula}"));
    assert_eq!(Table::parse(&kernels("csv", &formulas)).pick("Name"), guarded);
    assert_eq!(kernels("tsv", &formulas).matches("\t'").count(), formulas.len());
    for format in ["json", "column", "htable"] {
        assert!(!kernels(format, &formulas).contains("'=1"), "{format}");
    }
}

#[test]
fn column_and_table_escape_control_characters() {
    for format in ["column", "table"] {
        let text = kernels(format, &HOSTILE);
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
        assert!(line_with(&text, "line").contains("return") && text.contains("核 é"), "{text}");
    }
}

#[test]
fn json_has_bare_numbers_and_empty_strings() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| _ = e.memset(-5..995, 2000, 1));
    let text = sandbox.run("stats a.sqlite -q -r cuda_gpu_trace -f json").exits(0).stdout;
    let rows: Vec<Value> = serde_json::from_str(&text).unwrap();
    let cells = ["Start (ns)", "Bytes (MB)", "GrdX", "Name"].map(|key| rows[0][key].clone());
    assert_eq!(cells, [json!(-5), json!(0.002), json!(""), json!("[CUDA memset]")]);
}

#[test]
fn hdoc_is_a_page_and_htable_a_bare_table() {
    let [page, table] = ["hdoc:title=Run<1>:css=a\"b.css", "htable"].map(|f| kernels(f, &HOSTILE));
    assert!(page.contains("<html") && page.contains("<title>Run&lt;1&gt;</title>"), "{page}");
    assert!(page.contains("a&quot;b.css"), "{page}");
    assert!(table.trim_start().starts_with("<table") && table.trim_end().ends_with("</table>"));
    for html in [page, table] {
        assert_eq!(html.matches("<tr").count(), 7);
        assert!(html.contains("&lt;script&gt;alert(1)&lt;/script&gt;&amp;amp;"), "{html}");
    }
}

#[test]
fn a_style_sheets_address_may_have_a_scheme() {
    assert!(kernels("hdoc:css=file:///a.css", &["gemm"]).contains("\"file:///a.css\""));
}
