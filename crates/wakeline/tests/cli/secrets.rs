//! Captured environments and unreferenced strings reach no output.

use crate::support::*;

const SECRET: &str = "hunter2";

fn job() -> Sandbox {
    let sandbox = Sandbox::new();
    for rank in 0..2 {
        sandbox.export(&format!("job/{rank}.sqlite"), |e| {
            let variables = [
                ("API_TOKEN", "hunter2-token"),
                ("RANK", "hunter2-not-a-number"),
                ("CUDA_VISIBLE_DEVICES", "hunter2-not-a-device"),
                ("SLURM_JWT", "hunter2-slurm"),
                ("PMIX_RANK", &rank.to_string()),
            ];
            e.host("node").gpu(0).environment(&variables);
            e.capture_variable("PASSWORD", "hunter2-capture");
            e.row("META_DATA_CAPTURE", &[("name", "PROCESS_0:ARGUMENT_0".into())]);
            e.with("value", "--key=hunter2-argument");
            e.string("HOME=/root\0KEY=hunter2-of-another-process");
            e.string("program output: hunter2");
            tagged(e.range(0..200, "step"), "gemm");
        });
    }
    sandbox
}

#[test]
fn no_command_shows_or_writes_a_secret() {
    let sandbox = job();
    for (line, code) in [
        ("convert -o out/a.prv job", 0),
        ("convert -o out/b.prv job --filter-nvtx hunter", 1),
        ("info job", 0),
        ("info job --format json", 0),
        ("nsys2prv -t cuda_api_trace,nvtx -N -m job/0.sqlite job/1.sqlite out/c", 0),
    ] {
        sandbox.place("out/a.prv");
        let outcome = sandbox.run(line).exits(code);
        assert!(!format!("{outcome:?}").contains(SECRET), "{line}: {outcome:?}");
    }
    let outputs = sandbox.files("out");
    assert!(outputs.len() >= 6, "{outputs:?}");
    for name in outputs {
        let text = String::from_utf8(sandbox.read(&format!("out/{name}"))).unwrap();
        assert!(!text.contains(SECRET), "{name}");
    }
}

#[test]
fn no_store_export_or_query_holds_a_secret() {
    let sandbox = job();
    sandbox.export("job/2.sqlite", |e| {
        tagged(e, "gemm");
        e.on_thread(9, 9).process_name("hunter2-bystander").thread_name("hunter2-thread");
    });
    for output in ["a.parquet", "a.sqlite"] {
        sandbox
            .run(&format!("convert -o {} job", sandbox.place(&format!("out/{output}")).display()))
            .exits(0);
    }
    let mut texts: Vec<_> =
        sandbox.files("out").iter().map(|it| sandbox.read(&format!("out/{it}"))).collect();
    // Parquet is compressed, so its tables are searched as they are read.
    for table in ["ranks", "gpus", "tracks", "kernel", "cuda_api", "nvtx"] {
        texts.push(sandbox.sql(&format!("SELECT * FROM {table}"), "out/a.parquet").concat().into());
    }
    assert!(texts.iter().all(|text| !String::from_utf8_lossy(text).contains(SECRET)));
}

#[test]
fn an_unpacked_export_does_not_outlive_the_run() {
    let sandbox = job();
    sandbox.write("a.gz", pack::gzip(&sandbox.read("job/0.sqlite")));
    assert_eq!(sandbox.convert("a.gz").labels(KERNEL), ["gemm"]);
    for folder in ["../tmp", "../cache", "../home"] {
        assert_eq!(sandbox.files(folder), [""; 0], "{folder}");
    }
}

#[test]
fn other_users_cannot_read_a_cached_export() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::with_nsys();
    sandbox.report("a.nsys-rep", "gemm", Behaviour::Export);
    sandbox.run_after("umask 022", "convert -o out.prv a.nsys-rep").exits(0);
    let cache = sandbox.path("../cache");
    let exports = sandbox.files("../cache").into_iter().map(|name| cache.join(name));
    let exports: Vec<_> =
        exports.filter(|path| std::fs::read(path).unwrap().starts_with(b"SQLite")).collect();
    assert_eq!(exports.len(), 1);
    let mut below_cache = exports[0].ancestors().take_while(|&path| path != cache);
    assert!(below_cache.any(|path| path.metadata().unwrap().permissions().mode() & 0o077 == 0));
}
