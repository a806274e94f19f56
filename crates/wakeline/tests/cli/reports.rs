//! `.nsys-rep` files, exported by a stand-in for `nsys`.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::{Duration, SystemTime};

use crate::support::Behaviour::{AwaitAnother, Fail, WriteNothing};
use crate::support::*;

fn one_report() -> Sandbox {
    let sandbox = Sandbox::with_nsys();
    sandbox.report("a.nsys-rep", "gemm", Behaviour::Export);
    sandbox
}

fn make_older(sandbox: &Sandbox, name: &str, hours: u64) {
    let time = SystemTime::now() - Duration::from_secs(3600 * hours);
    File::options().write(true).open(sandbox.path(name)).unwrap().set_modified(time).unwrap();
}

#[test]
fn a_report_is_exported_with_the_documented_command() {
    let sandbox = one_report();
    let trace = sandbox.convert("a.nsys-rep");
    assert_eq!(trace.labels(KERNEL), ["gemm"]);
    let [call] = &sandbox.nsys_calls()[..] else { panic!("{:?}", sandbox.nsys_calls()) };
    let options = "export --type=sqlite --force-overwrite=true --include-blobs=true \
        --include-json=true --output=";
    assert!(call.contains(options) && call.ends_with("a.nsys-rep"), "{call}");
}

#[test]
fn the_progress_of_nsys_stays_out_of_json() {
    let info = one_report().info("a.nsys-rep");
    assert!(info["ranks"][0]["file"].as_str().unwrap().ends_with("a.nsys-rep"), "{info}");
}

#[test]
fn a_report_is_recognised_by_its_name_or_its_content() {
    let sandbox = Sandbox::with_nsys();
    sandbox.report("job/a.qdrep", "old", Behaviour::Export);
    sandbox.report("job/b", "bare", Behaviour::Export).report("c", "named", Behaviour::Export);
    sandbox.write("job/c.nsys-rep", [b"other ", &sandbox.take("c")[..]].concat());
    assert_eq!(sandbox.convert("job").labels(KERNEL), ["old", "bare", "named"]);
}

#[test]
fn a_compressed_report_is_unpacked_for_nsys() {
    let sandbox = one_report();
    sandbox.write("b.nsys-rep.gz", pack::gzip(&sandbox.take("a.nsys-rep")));
    assert_eq!(sandbox.convert("b.nsys-rep.gz").labels(KERNEL), ["gemm"]);
}

#[test]
fn the_name_of_a_report_is_neither_an_option_nor_shell_code() {
    let sandbox = Sandbox::with_nsys();
    let name = "-a 'b' $c;.nsys-rep";
    sandbox.report(name, "gemm", Behaviour::Export);
    let output = sandbox.command("convert -o out.prv --").arg(name).output();
    assert_eq!(sandbox.checked("out.prv", Outcome::new(output.unwrap())).labels(KERNEL), ["gemm"]);
}

#[test]
fn nsys_comes_from_the_option_then_its_home_then_the_path() {
    let sandbox = one_report();
    sandbox.install_nsys("../option/nsys").install_nsys("../nsight/bin/nsys");
    let used = |options: &str, home: Option<&str>| {
        let mut command = sandbox.command(&format!("convert -o out.prv a.nsys-rep {options}"));
        command.args(["--force", "--force-export"]);
        command.envs(home.map(|home| ("NSYS_HOME", sandbox.path(home))));
        Outcome::new(command.output().unwrap()).exits(0);
        sandbox.nsys_calls().pop().unwrap()
    };
    assert!(used("--nsys ../option/nsys", Some("../nsight")).contains("/option/nsys export"));
    assert!(used("", Some("../nsight")).contains("/nsight/bin/nsys export"));
    assert!(!used("", None).contains("/nsight/"));
    assert_eq!(sandbox.nsys_calls().len(), 3);
}

#[test]
fn without_nsys_the_error_gives_the_command_to_run() {
    let sandbox = Sandbox::new();
    sandbox.report("a.nsys-rep", "gemm", Behaviour::Export);
    let words = ["nsys export", "--type=sqlite", "--include-blobs=true", "a.sqlite", "a.nsys-rep"];
    sandbox.refuses("a.nsys-rep", 1, &words);
}

#[test]
fn a_wrong_nsys_option_does_not_fall_back_on_the_path() {
    let sandbox = one_report();
    sandbox.refuses("a.nsys-rep --nsys nowhere/nsys", 1, &["nowhere/nsys"]);
    assert_eq!(sandbox.nsys_calls().len(), 0);
}

#[test]
fn an_export_is_cached_until_forced() {
    let sandbox = one_report();
    sandbox.convert("a.nsys-rep");
    sandbox.convert("./a.nsys-rep");
    sandbox.info("a.nsys-rep");
    assert_eq!(sandbox.nsys_calls().len(), 1);
    assert!(!sandbox.files("../cache/wakeline").is_empty());
    sandbox.convert("a.nsys-rep --force-export");
    assert_eq!(sandbox.nsys_calls().len(), 2);

    fs::remove_file(sandbox.path("../bin/nsys")).unwrap();
    assert_eq!(sandbox.convert("a.nsys-rep").labels(KERNEL), ["gemm"]);
}

#[test]
fn a_replaced_report_is_exported_again_even_if_it_is_older() {
    let sandbox = one_report();
    sandbox.convert("a.nsys-rep");
    make_older(sandbox.report("a.nsys-rep", "axpy", Behaviour::Export), "a.nsys-rep", 5);
    assert_eq!(sandbox.convert("a.nsys-rep").labels(KERNEL), ["axpy"]);
}

#[test]
fn a_damaged_cache_entry_is_exported_again() {
    let sandbox = one_report();
    sandbox.convert("a.nsys-rep");
    for name in sandbox.files("../cache") {
        let name = format!("../cache/{name}");
        let bytes = sandbox.read(&name);
        sandbox.write(&name, &bytes[..bytes.len() / 2]);
    }
    assert_eq!(sandbox.convert("a.nsys-rep").labels(KERNEL), ["gemm"]);
}

#[test]
fn the_cache_is_in_the_chosen_folder_or_else_under_home() {
    let sandbox = one_report();
    sandbox.convert("a.nsys-rep --cache-dir mine/new");
    assert!(!sandbox.files("mine/new").is_empty());

    let mut command = sandbox.command("convert -o home.prv a.nsys-rep");
    Outcome::new(command.env_remove("XDG_CACHE_HOME").output().unwrap()).exits(0);
    assert!(!sandbox.files("../home/.cache/wakeline").is_empty());
    assert_eq!(sandbox.files("../cache"), [""; 0]);
}

#[test]
fn a_read_only_folder_is_not_written_to() {
    let sandbox = Sandbox::with_nsys();
    sandbox.report("job/a.nsys-rep", "gemm", Behaviour::Export);
    fs::set_permissions(sandbox.path("job"), Permissions::from_mode(0o555)).unwrap();
    let outcome = sandbox.run("convert -o out.prv job");
    fs::set_permissions(sandbox.path("job"), Permissions::from_mode(0o755)).unwrap();
    assert_eq!(sandbox.checked("out.prv", outcome).labels(KERNEL), ["gemm"]);
    // The permissions do not stop root, so look as well.
    assert_eq!(sandbox.files("job"), ["a.nsys-rep"]);
}

#[test]
fn one_file_name_in_two_folders_is_two_exports() {
    let sandbox = Sandbox::with_nsys();
    for node in ["n1", "n2"] {
        sandbox.report(&format!("{node}/report.nsys-rep"), node, Behaviour::Export);
    }
    for _ in 0..2 {
        assert_eq!(sandbox.convert("n1 n2").kernels(), [(1, "n1"), (2, "n2")]);
    }
    assert_eq!(sandbox.nsys_calls().len(), 2);
}

#[test]
fn an_export_beside_its_report_is_used_and_counts_once() {
    let sandbox = one_report();
    make_older(&sandbox, "a.nsys-rep", 1);
    sandbox.export("a.sqlite", |e| tagged(e, "beside"));
    for inputs in ["a.nsys-rep", ".", "a.*"] {
        assert_eq!(sandbox.convert(inputs).labels(KERNEL), ["beside"], "{inputs}");
    }
    assert_eq!(sandbox.nsys_calls().len(), 0);
    assert_eq!(sandbox.convert("a.nsys-rep --force-export").labels(KERNEL), ["gemm"]);
}

#[test]
fn a_stale_export_beside_its_report_is_neither_used_nor_changed() {
    let sandbox = one_report();
    let before = sandbox.export("a.sqlite", |e| tagged(e, "stale")).read("a.sqlite");
    make_older(&sandbox, "a.sqlite", 1);
    for inputs in ["a.nsys-rep", "."] {
        assert_eq!(sandbox.convert(inputs).labels(KERNEL), ["gemm"], "{inputs}");
    }
    assert!(sandbox.read("a.sqlite") == before);
}

#[test]
fn several_reports_are_exported_at_once() {
    let sandbox = Sandbox::with_nsys();
    sandbox.report("job/a.nsys-rep", "a", AwaitAnother).report("job/b.nsys-rep", "b", AwaitAnother);
    assert_eq!(sandbox.convert("job --jobs 2").kernels(), [(1, "a"), (2, "b")]);
}

#[test]
fn a_failed_export_is_explained_and_not_cached() {
    let sandbox = one_report();
    sandbox.report("b.nsys-rep", "lost", Fail);
    sandbox.refuses("a.nsys-rep b.nsys-rep", 1, &["b.nsys-rep", "a newer version"]);
    let trace = sandbox.convert("a.nsys-rep b.nsys-rep --skip-bad");
    assert_eq!(trace.labels(KERNEL), ["gemm"]);
    trace.outcome.says(&["b.nsys-rep"]);
    assert_eq!(sandbox.nsys_calls().len(), 3, "only the failed one is tried again");
    for name in sandbox.files("../cache") {
        assert_ne!(sandbox.read(&format!("../cache/{name}")), b"partial\n");
    }
}

#[test]
fn an_nsys_that_succeeds_without_writing_is_an_error() {
    let sandbox = Sandbox::with_nsys();
    sandbox.report("a.nsys-rep", "lost", WriteNothing).refuses("a.nsys-rep", 1, &["a.nsys-rep"]);
}
