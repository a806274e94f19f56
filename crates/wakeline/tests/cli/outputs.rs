//! The three files: compression, overwriting, and running out of room.

use std::io::Read;

use crate::support::*;

fn one_rank() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| tagged(e, "gemm"));
    sandbox
}

#[test]
fn exactly_three_files_are_written() {
    let sandbox = one_rank();
    sandbox.run("convert -o run.v1.prv a.sqlite").exits(0).says(&["run.v1.prv"]);
    assert_eq!(sandbox.files("."), ["a.sqlite", "run.v1.pcf", "run.v1.prv", "run.v1.row"]);
}

#[test]
fn outputs_get_their_permissions_from_the_umask() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = one_rank();
    sandbox.run_after("umask 027", "convert -o out.prv a.sqlite").exits(0);
    for name in ["out.prv", "out.pcf", "out.row"] {
        assert_eq!(sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn a_compressed_trace_is_the_plain_one_in_one_gzip_member() {
    let sandbox = Sandbox::new();
    sandbox.job(4, 40).convert("job");
    sandbox.checked("packed.prv.gz", sandbox.run("convert -o packed.prv.gz job --jobs 3"));
    let mut unpacked = Vec::new();
    let packed = sandbox.read("packed.prv.gz");
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut unpacked).unwrap();
    assert!(packed.len() < unpacked.len() / 2);
    let files = [unpacked, sandbox.read("packed.pcf"), sandbox.read("packed.row")];
    assert!(files == sandbox.trace_files("out"));
}

#[test]
fn any_of_the_three_is_kept_without_force() {
    for name in ["refused.prv", "refused.pcf", "refused.row"] {
        let sandbox = one_rank();
        sandbox.write(name, "mine").refuses("a.sqlite", 1, &[name, "--force"]);
        assert_eq!(sandbox.read(name), b"mine");
        sandbox.checked("refused.prv", sandbox.run("convert -o refused.prv a.sqlite --force"));
    }
}

#[test]
fn a_failed_run_keeps_the_old_trace_even_with_force() {
    let sandbox = one_rank();
    sandbox.convert("a.sqlite");
    let before = sandbox.trace_files("out");
    sandbox.write("b.sqlite", "").run("convert --force -o out.prv a.sqlite b.sqlite").exits(1);
    assert!(sandbox.trace_files("out") == before);
}

#[test]
fn an_input_is_never_overwritten() {
    for name in ["out.prv", "out.pcf", "out.row"] {
        let sandbox = Sandbox::new();
        let before = sandbox.export(name, |e| tagged(e, "gemm")).read(name);
        std::os::unix::fs::symlink(name, sandbox.path("link.sqlite")).unwrap();
        for input in [name, "link.sqlite"] {
            let outcome = sandbox.run(&format!("convert --force -o ./out.prv {input}"));
            assert!(matches!(outcome.says(&["input"]).code, Some(1 | 2)), "{outcome:?}");
            assert!(sandbox.read(name) == before);
        }
    }
}

#[test]
fn an_output_in_an_unknown_format_is_bad_usage() {
    let sandbox = one_rank();
    sandbox.run("convert --force -o a.sqlite a.sqlite").exits(1).says(&["is an input"]);
    sandbox.run("convert -o out.txt a.sqlite").exits(2).says(&[".prv"]);
    assert_eq!(sandbox.files("."), ["a.sqlite"]);
}

#[test]
fn a_place_that_cannot_be_written_is_named() {
    let sandbox = one_rank();
    sandbox.write("file", "").run("convert -o file/out.prv a.sqlite").exits(1).says(&["file"]);
    sandbox.write("out.row/kept", "");
    sandbox.run("convert --force -o out.prv a.sqlite").exits(1).says(&["out.row"]);
    assert_eq!(sandbox.files("."), ["a.sqlite", "file", "out.row/kept"]);
}

/// Under a limit on file size, writes fail as they do on a full disk.
#[track_caller]
fn assert_full_disk_is_clean(setup: &str) {
    let sandbox = Sandbox::new();
    sandbox.job(2, 30).write("packed.gz", pack::gzip(&sandbox.read("job/rank-0000.sqlite")));
    sandbox.write("old.prv", "mine");
    let before = sandbox.files(".");
    for arguments in ["new.prv job", "new.prv.gz job", "old.prv --force job", "new.prv packed.gz"] {
        sandbox.run_after(setup, &format!("convert -o {arguments}")).exits(1).says(&["help:"]);
        assert_eq!(sandbox.files("."), before, "{arguments}");
        assert_eq!(sandbox.files("../tmp"), [""; 0], "{arguments}");
    }
    assert_eq!(sandbox.read("old.prv"), b"mine");
}

#[test]
fn a_full_disk_leaves_no_partial_output() {
    assert_full_disk_is_clean("trap '' XFSZ && ulimit -f 32");
}

#[test]
fn the_signal_of_a_file_size_limit_is_an_error_like_any_other() {
    assert_full_disk_is_clean("ulimit -c 0 && ulimit -f 32");
}

#[test]
fn a_full_scratch_disk_is_not_a_bad_rank_to_skip() {
    let sandbox = one_rank();
    sandbox.job(1, 30).write("packed.gz", pack::gzip(&sandbox.read("job/rank-0000.sqlite")));
    let line = "convert -o out.prv --skip-bad a.sqlite packed.gz";
    sandbox.run_after("trap '' XFSZ && ulimit -f 64", line).exits(1).says(&["--scratch"]);
}
