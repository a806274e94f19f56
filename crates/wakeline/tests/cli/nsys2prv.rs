//! The command lines of nsys2prv 0.5 and 0.6.

use crate::support::*;

fn two_ranks() -> Sandbox {
    let sandbox = Sandbox::with_nsys();
    for (name, delay) in [("a", 0), ("b", 1000)] {
        sandbox.export(&format!("{name}.sqlite"), |e| {
            tagged(e.session_start(DEFAULT_EPOCH_NS + delay).thread_name("python"), name);
            e.cuda_call(200..900, "cudaMemcpy_v3020", 2).memcpy(210..890, 1, 8, 2);
            e.range(90..160, "step").os_call(0..50, "read");
        });
    }
    sandbox
}

/// Runs a command line that ends before its `OUT`.
#[track_caller]
fn run(sandbox: &Sandbox, line: &str) -> Converted {
    sandbox.checked("out.prv", sandbox.run(&format!("nsys2prv {line} out")))
}

#[test]
fn reports_are_merged_with_the_types_asked_for_and_gpu_work() {
    let trace = run(&two_ranks(), "-t cuda_api_trace,nvtx_pushpop_trace -m a.sqlite b.sqlite");
    assert_eq!(trace.timeline(KERNEL), [("a", 120..150), ("b", 1120..1150)]);
    assert_eq!([CUDA_CALL, COPY, RANGE, OS_CALL].map(|t| trace.times(t).len()), [4, 2, 2, 0]);
    assert_eq!(trace.messages_with_tag(LAUNCH_TAG).count(), 2);
    assert_eq!(trace.messages_with_tag(COPY_TAG).count(), 2);
}

#[test]
fn the_program_answers_to_the_name_nsys2prv() {
    let sandbox = two_ranks();
    run(&sandbox, "-t cuda_api_trace -m a.sqlite b.sqlite");
    let line = "--trace=cuda_api_trace --multi-report a.sqlite b.sqlite named";
    Outcome::new(sandbox.command_named("nsys2prv", line).output().unwrap()).exits(0);
    assert!(sandbox.trace_files("named") == sandbox.trace_files("out"));
}

#[test]
fn every_type_of_both_versions_is_taken_even_if_not_recorded() {
    let types = "cuda_api_trace,nvtx_pushpop_trace,nvtx_startend_trace,mpi_event_trace,\
        gpu_metrics,openacc,nccl,graphs,nvtx,kernels,osrt,pthread,openmp,memory_usage,\
        cuda_events,nic_metrics,cpu_raw_counters";
    let trace = run(&two_ranks(), &format!("-t {types} -m a.sqlite b.sqlite"));
    assert_eq!(trace.labels(OS_CALL), ["read", "read"]);
}

#[test]
fn nccl_implies_nvtx() {
    assert_eq!(run(&two_ranks(), "-t nccl a.sqlite").times(RANGE), [(90, 160)]);
}

#[test]
fn no_types_is_no_crash() {
    assert_eq!(run(&two_ranks(), "a.sqlite").labels(KERNEL), ["a"]);
}

#[test]
fn an_unknown_type_is_not_ignored_in_silence() {
    two_ranks().run("nsys2prv -t cuda_api_trace,bogus a.sqlite out").says(&["bogus"]);
}

#[test]
fn a_second_report_is_not_dropped_without_m() {
    assert_eq!(run(&two_ranks(), "-t cuda_api_trace a.sqlite b.sqlite").tasks.len(), 2);
}

#[test]
fn an_existing_trace_is_kept_without_force() {
    let sandbox = two_ranks();
    run(&sandbox, "-t cuda_api_trace a.sqlite");
    let before = sandbox.trace_files("out");
    sandbox.run("nsys2prv -t cuda_api_trace b.sqlite out").exits(1).says(&["--force"]);
    assert!(sandbox.trace_files("out") == before);
    assert_eq!(run(&sandbox, "-t cuda_api_trace --force b.sqlite").labels(KERNEL), ["b"]);
}

#[test]
fn a_forgotten_output_name_costs_no_input() {
    let sandbox = two_ranks();
    sandbox.run("nsys2prv -t cuda_api_trace a.sqlite").exits(2);
    let before = sandbox.read("b.sqlite");
    sandbox.run("nsys2prv -t cuda_api_trace -m a.sqlite b.sqlite");
    assert!(sandbox.read("b.sqlite") == before);
}

#[test]
fn compress_and_sort_need_no_other_tools() {
    let sandbox = two_ranks();
    let trace = sandbox.checked("z.prv.gz", sandbox.run("nsys2prv -t nvtx -z a.sqlite z"));
    assert_eq!(trace.labels(KERNEL), ["a"]);
    assert!(!sandbox.path("z.prv").exists());

    let outcome = sandbox.run("nsys2prv -t nvtx --sort a.sqlite s");
    let name = sandbox.files(".").into_iter().find(|name| name.ends_with(".prv"));
    assert_eq!(sandbox.checked(&name.unwrap(), outcome).labels(KERNEL), ["a"]);
}

#[test]
fn filter_nvtx_cuts_to_the_range() {
    let trace = run(&two_ranks(), "-t cuda_api_trace -f step a.sqlite");
    assert_eq!(trace.labels(CUDA_CALL), ["cudaLaunchKernel"]);
}

#[test]
fn thread_names_are_labels() {
    assert_eq!(run(&two_ranks(), "-t cuda_api_trace -N a.sqlite").row(1, 1), "python (1.1.1)");
}

#[test]
fn time_limits_are_in_each_reports_own_time() {
    let limits = "--time-limit-start 130 --time-limit-end 140";
    let trace = run(&two_ranks(), &format!("-t cuda_api_trace {limits} -m a.sqlite b.sqlite"));
    assert_eq!(trace.timeline(KERNEL), [("a", 130..140), ("b", 1130..1140)]);
}

#[test]
fn calls_are_selected_by_duration_and_name() {
    for (filter, expected) in [
        ("duration 100", "cudaMemcpy"),
        ("include-name cudaLaunchKernel,cudaFree", "cudaLaunchKernel"),
        ("exclude-name cudaLaunchKernel", "cudaMemcpy"),
        ("exclude-name cudaMemcpy_v3020", "cudaLaunchKernel"),
    ] {
        let line = format!("-t cuda_api_trace --filter-cuda-calls-{filter} a.sqlite");
        let trace = run(&two_ranks(), &line);
        assert_eq!(trace.labels(CUDA_CALL), [expected], "{filter}");
        assert_eq!((trace.labels(KERNEL), trace.messages.len()), (vec!["a"], 1), "{filter}");
    }
}

#[test]
fn exclude_kernels_leaves_out_gpu_work() {
    let trace = run(&two_ranks(), "-t cuda_api_trace --exclude-kernels a.sqlite");
    assert_eq!([CUDA_CALL, KERNEL, COPY].map(|t| trace.times(t).len()), [2, 0, 0]);
}

#[test]
fn a_config_file_selects_domains_and_their_types() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.domain(1, "solver").domain(2, "io");
        e.range(10..20, "sweep").with("domainId", 1).range(30..40, "read").with("domainId", 2);
    });
    let config = "[capabilities.nvtx]\ndefault = \"exclude\"\n\
        [capabilities.nvtx.domains.solver]\nevent_type = 12300\ntranslate = true\n";
    let trace = run(sandbox.write("c.toml", config), "-t nvtx --config c.toml a.sqlite");
    assert_eq!((trace.times(12_300), trace.spans.len()), (vec![(10, 20)], 1));

    sandbox.write("c.toml", "[capabilities");
    let outcome = sandbox.run("nsys2prv -t nvtx --config c.toml a.sqlite bad");
    assert!(matches!(outcome.says(&["c.toml"]).code, Some(1 | 2)), "{outcome:?}");
}

#[test]
fn clean_never_deletes_an_input() {
    let sandbox = two_ranks();
    sandbox.report("c.nsys-rep", "c", Behaviour::Export);
    assert_eq!(run(&sandbox, "-t cuda_api_trace -c -m a.sqlite c.nsys-rep").tasks.len(), 2);
    assert!(sandbox.path("a.sqlite").exists() && sandbox.path("c.nsys-rep").exists());
    for name in sandbox.files("../cache") {
        assert!(!sandbox.read(&format!("../cache/{name}")).starts_with(b"SQLite"), "{name}");
    }
}

#[test]
fn clean_spares_an_export_that_the_user_made() {
    let sandbox = Sandbox::with_nsys();
    sandbox.report("a.nsys-rep", "a", Behaviour::Export).export("a.sqlite", |e| tagged(e, "a"));
    run(&sandbox, "-t cuda_api_trace --clean a.nsys-rep");
    assert!(sandbox.path("a.sqlite").exists());
}

#[test]
fn force_sqlite_exports_again() {
    let sandbox = Sandbox::with_nsys();
    sandbox.report("a.nsys-rep", "a", Behaviour::Export);
    for (option, calls) in [("", 1), ("", 1), ("--force-sqlite", 2)] {
        run(&sandbox, &format!("-t cuda_api_trace --force {option} a.nsys-rep"));
        assert_eq!(sandbox.nsys_calls().len(), calls);
    }
}

#[test]
fn a_dry_run_writes_no_trace() {
    let sandbox = two_ranks();
    sandbox.run("nsys2prv -t cuda_api_trace --dry-run a.sqlite out").exits(0);
    assert_eq!(sandbox.files("."), ["a.sqlite", "b.sqlite"]);
}

#[test]
fn timing_appends_to_its_file() {
    let sandbox = two_ranks();
    let logs = [(); 2].map(|()| {
        run(&sandbox, "-t cuda_api_trace --force --timing a.sqlite");
        sandbox.read("timings.csv")
    });
    assert!(logs[1].len() > logs[0].len() && logs[1].starts_with(&logs[0]));
}

#[test]
fn descriptions_and_labels_go_to_the_pmf() {
    for (option, text) in [("text given-here", "given-here"), ("file d.txt", "from a file")] {
        let sandbox = two_ranks();
        let line = format!("-t nvtx --description-{option} -L first --label second a.sqlite");
        run(sandbox.write("d.txt", "from a file"), &line);
        let pmf: serde_json::Value = serde_json::from_slice(&sandbox.read("out.pmf")).unwrap();
        let pmf = pmf.to_string();
        assert!([text, "first", "second"].iter().all(|word| pmf.contains(word)), "{pmf}");
    }
}

#[test]
fn version_and_help_are_answered() {
    let sandbox = Sandbox::new();
    for option in ["-v", "--version"] {
        sandbox.run(&format!("nsys2prv {option}")).exits(0).prints(&[env!("CARGO_PKG_VERSION")]);
    }
    sandbox.run("nsys2prv -h").exits(0).prints(&["--trace", "--multi-report"]);
}
