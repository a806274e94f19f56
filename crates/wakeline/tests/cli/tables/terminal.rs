//! Output on a terminal of 80 columns.

use std::fs::File;
use std::io::Read;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use super::support::*;

/// What a successful run shows, with both of its outputs on the terminal.
fn shown(sandbox: &Sandbox, line: &str) -> String {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let screen = rustix::fs::open(ptsname(&master, []).unwrap(), flags, Mode::empty()).unwrap();
    tcsetwinsize(&screen, Winsize { ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();

    let mut command = sandbox.command(line);
    command.env("TERM", "xterm").stdout(screen.try_clone().unwrap()).stderr(screen);
    let mut child = command.spawn().unwrap();
    // Reading ends, on Linux with an error, only when nobody holds the other side.
    drop(command);
    let mut bytes = Vec::new();
    _ = File::from(master).read_to_end(&mut bytes);
    let text = String::from_utf8(bytes).unwrap().replace("\r\n", "\n");
    assert!(child.wait().unwrap().success(), "{text}");
    text
}

fn named(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| tagged(e.cuda_call(0..9, "cuCtxSynchronize", 2), name));
    sandbox
}

const LONG: &str = "void gemm<cutlass::Shape<128, 128, 32>, cutlass::layout::RowMajor, float>\
                    (cutlass::Params<float, 128>, const float *, float *)";

#[test]
fn a_table_fits_by_dropping_parameters_and_template_arguments() {
    for format in ["column", "table"] {
        let text =
            shown(&named(LONG), &format!("stats a.sqlite -q -r cuda_gpu_kern_sum -f {format}"));
        assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
        assert!(
            text.contains("gemm") && text.contains("100.0") && !text.contains("Params"),
            "{text}"
        );
    }
}

#[test]
fn findings_and_advice_fit() {
    let text = shown(&named("gemm"), "analyze a.sqlite -q -r cuda_api_sync,findings");
    assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
}

#[test]
fn csv_keeps_whole_names_on_a_terminal() {
    assert!(shown(&named(LONG), "stats a.sqlite -q -r cuda_gpu_kern_sum -f csv").contains(LONG));
}

#[test]
fn no_format_lets_a_name_drive_the_terminal() {
    let sandbox = named("\x1b]0;x\x07\u{9b}2J\x7f");
    for format in ["column", "table", "csv", "tsv", "json", "hdoc", "htable"] {
        let text = shown(&sandbox, &format!("stats a.sqlite -q -r cuda_gpu_kern_sum -f {format}"));
        assert!(text.contains("100.0"), "{text}");
        assert!(!text.contains(['\x1b', '\x07', '\u{9b}', '\x7f']), "{format}: {text:?}");
    }
}

#[test]
fn convert_shows_progress_unless_quiet() {
    let sandbox = named("gemm");
    let has_bar = |text: &str| text.contains("%, ") && text.contains(" left");
    let text = shown(&sandbox, "convert a.sqlite -o loud.prv");
    assert!(has_bar(&text), "{text:?}");
    assert!(!has_bar(&shown(&sandbox, "convert a.sqlite -q -o quiet.prv")));
    assert!(!has_bar(&sandbox.run("convert a.sqlite -o piped.prv").exits(0).stderr));
}

#[test]
fn default_reports_without_data_share_a_line_unless_nsys_would_print_them() {
    let sandbox = named("gemm");
    sandbox.run("convert -o a.json a.sqlite").exits(0);
    let text = shown(&sandbox, "stats a.json");
    assert!(text.contains("gemm") && text.contains("No data for nvtx_sum, osrt_sum, "), "{text}");
    assert!(!text.contains("SKIPPED"), "{text}");
    for line in ["stats a.sqlite", "stats -r osrt_sum a.json"] {
        assert!(shown(&sandbox, line).contains("SKIPPED"), "{line}");
    }
    sandbox.run("stats a.json").exits(0).prints(&["SKIPPED"]);
}
