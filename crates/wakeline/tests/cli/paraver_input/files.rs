//! How a trace and its labels are found.

use super::{PCF, PRV, ROW, example, trace};
use crate::support::*;

#[test]
fn a_compressed_trace_is_read_also_in_several_members() {
    let sandbox = example();
    let expected = sandbox.stats("a.prv -r mpi_event_trace");
    let (head, tail) = PRV.as_bytes().split_at(100);
    for (extension, pack) in pack::FORMATS {
        sandbox.write(&format!("a.prv.{extension}"), [pack(head), pack(tail)].concat());
        assert_eq!(sandbox.stats(&format!("a.prv.{extension} -r mpi_event_trace")), expected);
    }
}

#[test]
fn files_from_windows_read_the_same() {
    let [prv, pcf, row] =
        [PRV, PCF, ROW].map(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(trace(&prv, &pcf, &row).info("a.prv"), example().info("a.prv"));
}

#[test]
fn folders_and_globs_lead_to_the_trace_and_pass_over_its_labels() {
    let sandbox = example();
    sandbox.write("a.pmf", "{}");
    for input in [".", "a.*", "a.prv a.pcf a.row"] {
        assert_eq!(sandbox.info(input)["events"]["mpi"], 4, "{input}");
    }
    sandbox.refuses("a.pcf", 1, &["a.pcf", "labels", ".prv"]);
}

#[test]
fn in_a_folder_reports_come_before_the_trace_that_was_made_of_them() {
    let sandbox = example();
    sandbox.export("below/r.sqlite", |export| tagged(export, "k"));
    assert_eq!(sandbox.info(".")["events"]["kernel"], 1);
    sandbox.export("r.sqlite", |export| tagged(export, "k"));
    assert_eq!(sandbox.info(".")["ranks"][0]["file"], "./r.sqlite");
}

#[test]
fn several_runs_are_not_merged() {
    let sandbox = example();
    sandbox.write("b.prv", PRV).export("reports/r.sqlite", |export| tagged(export, "k"));
    sandbox.refuses("a.prv b.prv", 1, &["a.prv", "b.prv", "separate runs", "--scaling", "diff"]);
    sandbox.refuses("a.prv reports", 1, &["a.prv", "r.sqlite", "separate runs"]);
}

#[test]
fn the_labels_of_an_input_are_never_replaced() {
    let sandbox = example();
    sandbox.run("convert --force -o a.prv.gz a.prv").exits(1).says(&["a.pcf", "is an input"]);
    assert_eq!(sandbox.trace_files("a"), [PRV, PCF, ROW].map(Vec::from));
}

#[test]
fn without_labels_extrae_s_numbers_hold() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.prv", PRV)
        .run("info a.prv")
        .exits(0)
        .says(&["a.pcf\" is missing", "a.row\" is missing"]);
    let names = sandbox.stats("a.prv -r mpi_event_sum").pick_sorted("Name,Instances");
    assert_eq!(names, ["MPI_Bcast,2", "MPI_Recv,1", "MPI_Send,1"]);
    assert_eq!(sandbox.convert("a.prv").state_labels[&4], "Blocking Send");
}

#[test]
fn labels_that_do_not_fit_draw_a_warning() {
    let sandbox = trace(PRV, &PCF[..100], &ROW.replace("THREAD SIZE 2", "THREAD SIZE 1"));
    sandbox.run("info a.prv").exits(0).says(&[
        "a.pcf",
        "cut short at line 8",
        "a.row",
        "does not fit",
    ]);
}

#[test]
fn a_damaged_heading_of_the_rows_draws_a_warning_but_a_missing_last_line_break_does_not() {
    trace(PRV, PCF, &ROW.replace("NODE SIZE", "NODE")).run("info a.prv").says(&["a.row"]);
    let sandbox = trace(PRV, &PCF.replace('\n', "\r"), ROW.trim_end());
    assert_eq!(sandbox.info("a.prv"), example().info("a.prv"));
}

#[test]
fn labels_stay_text() {
    let sandbox = trace(PRV, &PCF.replace("Phase", "\x1b[2J"), &ROW.replace("alpha", "\x1b[2J"));
    let outcome = sandbox.run("info a.prv").exits(0);
    assert!(!outcome.prints(&[r"\u{1b}[2J"]).stdout.contains('\x1b'));
}
