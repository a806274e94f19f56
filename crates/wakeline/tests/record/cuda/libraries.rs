//! Calls of cuBLAS and cuDNN are ranges, and behave as they do untraced.

use super::toolkit::linking;
use crate::support::{Kind, Lab, build};

fn caller(version: u32, output: &str, flags: &str) -> String {
    let name = format!("libcublas.so.{version}");
    let own = ["-shared", "-fPIC", &format!("-DVERSION={version}"), &format!("-Wl,-soname,{name}")];
    let linked = linking(&[&build::with("c++", "cuda/library.cpp", Some(&name), &own)]);
    let flags: Vec<_> = flags.split(' ').chain(linked.iter().map(String::as_str)).collect();
    build::with("c++", "cuda/caller.cpp", Some(output), &flags)
}

/// Records `times` runs of the caller.
#[track_caller]
fn check(lab: &Lab, program: &str, arguments: &str, times: usize) {
    let plain = build::run(&mut lab.command_of(program, arguments));
    let run = lab.record(&format!("-t cublas,cudnn {program} {arguments}"));
    assert!(
        run.outcome().stdout == plain && plain.contains("thrown in round 2"),
        "{}",
        run.outcome().stdout
    );
    for name in ["cublasGetVersion_v2", "cublasSum", "cudnnReverse", "cudnnReals", "cudnnWords"] {
        let calls = run.named(name);
        let kind = if name.starts_with("cublas") { Kind::Cublas } else { Kind::Cudnn };
        assert_eq!(calls.len(), 3 * times, "{name}");
        assert!(calls.iter().all(|call| call.kind == kind && !call.is_unfinished));
    }
}

#[test]
fn arguments_results_and_exceptions_pass_however_calls_are_bound() {
    let lab = Lab::new();
    for flags in ["-Wl,-z,lazy", "-Wl,-z,now,-z,relro", "-fno-plt", "-fPIC -no-pie"] {
        check(&lab, &caller(12, "caller", flags), "", 1);
    }
    lab.run("convert -o run.prv run.wakeline").exits(0);
    assert!(std::fs::read_to_string(lab.path("run.pcf")).unwrap().contains("cudnnReverse"));
    let run = lab.record(&format!("-t cublas {}", caller(12, "caller", "-fno-plt")));
    assert_eq!((run.of(Kind::Cublas).len(), run.of(Kind::Cudnn).len()), (6, 0));
}

#[test]
fn two_versions_that_are_loaded_locally_stay_apart() {
    let lab = Lab::new();
    let script = "import ctypes, _ctypes, sys\n\
        for path in sys.argv[1:]:\n library = ctypes.CDLL(path); library.run(); _ctypes.dlclose(library._handle)";
    std::fs::write(lab.path("load.py"), script).unwrap();
    let [old, new] = [12, 13].map(|version| caller(version, "libcaller.so", "-shared -fPIC"));
    check(&lab, build::python(), &format!("load.py {old} {new} {old}"), 3);
}
