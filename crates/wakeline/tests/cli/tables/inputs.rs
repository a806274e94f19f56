//! Bad inputs, reports that need an export, and limits on threads and memory.

use super::support::*;

#[test]
fn a_bad_rank_is_named_and_can_be_skipped() {
    let sandbox = Sandbox::new();
    sandbox.export("job/r0.sqlite", |e| (1..500).for_each(|n| launch(e, 100 * n, "gemm", n)));
    let sound = sandbox.read("job/r0.sqlite");
    let mut damaged_late = sound.clone();
    damaged_late[sound.len() - 4096..].fill(0xFF);
    for bad in [&sound[..8192], &[], b"quota exceeded", &damaged_late] {
        sandbox.write("job/r1.sqlite", bad);
        for command in ["stats -r cuda_api_gpu_sum,cuda_kern_exec_trace", "analyze"] {
            let outcome = sandbox.run(&format!("{command} job -o out")).exits(1);
            outcome.says(&["r1.sqlite", "--skip-bad"]);
            assert_eq!(sandbox.files("."), ["job/r0.sqlite", "job/r1.sqlite"]);
        }
        let line = "stats job -r cuda_api_gpu_sum --skip-bad";
        assert_eq!(sandbox.table(line).pick("Instances"), ["499", "499"]);
        sandbox.run(line).exits(0).says(&["r1.sqlite"]);
    }
}

#[test]
fn a_missing_input_is_bad_input_and_none_is_bad_usage() {
    for command in ["stats", "analyze"] {
        Sandbox::new().run(&format!("{command} absent.sqlite")).exits(1).says(&["absent.sqlite"]);
        Sandbox::new().run(command).exits(2).says(&["input"]);
    }
}

#[test]
fn no_data_comes_with_the_profilers_reason() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.os_call(0..5, "read").diagnostic(3, "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES");
    });
    let outcome = sandbox.run("analyze a.sqlite -r gpu_gaps").exits(0);
    outcome.prints(&["SKIPPED"]).says(&["CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"]);
}

#[test]
fn a_report_is_exported_once_unless_forced() {
    let sandbox = Sandbox::with_nsys();
    sandbox.report("a.nsys-rep", "gemm", Behaviour::Export);
    for (option, exports) in [
        ("", 1),
        ("--force-export=false", 1),
        ("--force-export=true", 2),
        ("--force-export true", 3),
        ("--force-export", 4),
    ] {
        let table = sandbox.stats(&format!("-r cuda_gpu_kern_sum {option} a.nsys-rep"));
        assert_eq!(table.pick("Name"), ["gemm"]);
        assert_eq!(sandbox.nsys_calls().len(), exports, "{option}");
    }
}

#[track_caller]
fn assert_same_for_any_resources(sandbox: &Sandbox, line: &str) -> String {
    let run = |options| sandbox.run(&format!("{line} -f csv {options}")).exits(0).stdout;
    let expected = run("--jobs 1");
    for options in ["--jobs 5", "--jobs 3 --memory 1M"] {
        assert!(run(options) == expected, "{line} {options}");
    }
    assert_eq!(sandbox.files("../tmp"), [""; 0]);
    expected
}

#[test]
fn a_job_gives_the_same_bytes_for_any_jobs_and_memory() {
    let sandbox = Sandbox::new();
    sandbox.job(4, 6);
    assert_same_for_any_resources(&sandbox, &format!("stats job --spread -r {}", list(REPORTS)));
    assert_same_for_any_resources(&sandbox, "analyze job --by host");
}

#[test]
fn a_large_shuffled_report_has_exact_medians_for_any_jobs_and_memory() {
    const STEPS: i64 = 10_007;
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        for step in (0..STEPS).map(|n| n * 7919 % STEPS) {
            // Pairs of steps share their start, so that the order of ties matters.
            let start = step / 2 * 100;
            e.range(start..start + 90, "step").cuda_call(
                start..start + 5,
                "cuLaunchKernel",
                step + 1,
            );
            e.kernel(start + 10..start + 10 + step * step, "gemm", step + 1);
        }
    });
    let line = "stats a.sqlite -q -r cuda_gpu_kern_sum,cuda_kern_exec_sum,nvtx_gpu_proj_trace";
    let text = assert_same_for_any_resources(&sandbox, line);
    assert!(text.lines().nth(1).unwrap().contains(",25030009.0,0,100120036,"));
}
