//! Names of reports and rules, help, the console's own lines, and mistakes.

use super::support::*;

fn small() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| tagged(e, "gemm"));
    sandbox
}

/// What each `Processing` line names.
#[track_caller]
fn processed(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let text = sandbox.run(line).exits(0).stdout;
    let lines = text.lines().filter_map(|line| line.strip_prefix("Processing [a.sqlite] with ["));
    lines.map(|rest| rest.split_once("]...").unwrap().0.to_owned()).collect()
}

#[test]
fn the_defaults_run_in_order() {
    let reports = "nvtx_sum osrt_sum cuda_api_sum cuda_gpu_kern_sum cuda_gpu_mem_time_sum \
        cuda_gpu_mem_size_sum openmp_sum um_sum um_total_sum um_cpu_page_faults_sum openacc_sum";
    assert_eq!(processed(&small(), "stats a.sqlite").join(" "), reports);
    assert_eq!(processed(&small(), "analyze a.sqlite").join(" "), RULES);
}

#[test]
fn a_processing_line_precedes_csv_too_unless_quiet() {
    let sandbox = small();
    let line = "stats a.sqlite -r cuda_api_sum -f csv";
    let [loud, quiet] = ["", "-q"].map(|flag| sandbox.run(&format!("{line} {flag}")).exits(0));
    assert!(quiet.stdout.starts_with("Time (%),") && quiet.stderr.is_empty(), "{quiet:?}");
    let (before, _) = loud.stdout.split_once(&quiet.stdout).unwrap();
    assert_eq!(before.trim(), "Processing [a.sqlite] with [cuda_api_sum]...");
}

#[test]
fn quiet_keeps_the_title_of_a_column_table() {
    let outcome = small().run("stats a.sqlite --quiet -r cuda_api_sum").exits(0);
    assert!(!outcome.prints(&[" ** ", "(cuda_api_sum):"]).stdout.contains("Processing"));
}

#[test]
fn old_names_give_todays_reports() {
    let pairs = "apigpusum=cuda_api_gpu_sum cudaapisum=cuda_api_sum cudaapitrace=cuda_api_trace \
        gpukernsum:base=cuda_gpu_kern_sum:base gpumemsizesum=cuda_gpu_mem_size_sum \
        gpumemtimesum=cuda_gpu_mem_time_sum gpusum=cuda_gpu_sum gputrace=cuda_gpu_trace \
        kernexecsum=cuda_kern_exec_sum kernexectrace=cuda_kern_exec_trace nvtxsum=nvtx_sum \
        nvtxppsum=nvtx_pushpop_sum nvtxpptrace=nvtx_pushpop_trace nvtxsesum=nvtx_startend_sum \
        nvtxkernsum=nvtx_kern_sum nvtxgpuproj=nvtx_gpu_proj_trace openaccsum=openacc_sum \
        openmpevtsum=openmp_sum osrtsum=osrt_sum unifiedmemory=um_sum \
        unifiedmemorytotals=um_total_sum umcpupagefaults=um_cpu_page_faults_sum";
    let (old, new): (Vec<_>, Vec<_>) = pairs.split(' ').filter_map(|p| p.split_once('=')).unzip();
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        tagged(e.range(0..200, "step").start_end_range(0..300, "epoch"), "gemm");
        e.migration(0..9, 4096).with("virtualAddress", 4096).cpu_page_fault(5, 4096, "init");
        e.os_call(0..7, "read").openmp(0..8, "TASK", 1, "Task").openacc(0..6, "DATA", 1, "Copy");
    });
    let [old, new] = [old, new].map(|names| {
        sandbox.run(&format!("stats a.sqlite -q -f csv -r {}", names.join(","))).exits(0)
    });
    assert!(!new.stderr.contains("SKIPPED"), "{}", new.stderr);
    assert_eq!(old.stdout, new.stdout);
}

#[test]
fn a_misspelling_is_refused_before_any_table_with_the_nearest_name() {
    let sandbox = small();
    for (line, words) in [
        ("stats -r cuda_api_sum,cuda_gpu_kernel_sum", ["cuda_gpu_kernel_sum", "cuda_gpu_kern_sum"]),
        ("stats -r cuda_gpu_kern_sum:mangeld", ["mangeld", "mangled"]),
        ("stats -f colum", ["colum", "column"]),
        ("stats -f csv:nohrd", ["nohrd", "nohdr"]),
        ("stats --by ranks", ["ranks", "rank"]),
        ("analyze -r gpu_gap", ["gpu_gap", "gpu_gaps"]),
        ("analyze -r gpu_time_util:treshold=5", ["treshold", "threshold"]),
    ] {
        assert_eq!(sandbox.run(&format!("{line} a.sqlite")).exits(2).says(&words).stdout, "");
    }
}

#[test]
fn a_value_that_makes_no_sense_is_a_usage_error() {
    let sandbox = small();
    for (line, word) in [
        ("stats -r cuda_api_sum:base", "base"),
        ("stats -r cuda_gpu_kern_sum:base:mangled", "mangled"),
        ("stats --timeunit m", "timeunit"),
        ("stats --filter-time 5/2", "filter-time"),
        ("stats -o @", "@"),
        ("analyze -r gpu_gaps:gap=soon", "soon"),
        ("analyze -r gpu_gaps:gap=-1", "gap"),
        ("analyze -r gpu_gaps:gap=nan", "gap"),
        ("analyze -r gpu_gaps:rows", "rows"),
        ("analyze -r gpu_time_util:chunks=0", "chunks"),
    ] {
        let outcome = sandbox.run(&format!("{line} a.sqlite"));
        assert_eq!(outcome.code, Some(2), "{line}");
        outcome.says(&[word]);
    }
}

#[test]
fn graphics_network_and_system_call_reports_are_said_to_be_lacking() {
    for report in ["vulkan_api_sum", "opengl_khr_range_sum", "network_congestion", "syscall_sum"] {
        small().run(&format!("stats a.sqlite -r {report}")).exits(2).says(&[report, "lack"]);
    }
}

#[test]
fn a_report_without_data_names_the_option_that_records_it() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| _ = e.overhead(0..5, "flush").table("NVTX_EVENTS"));
    for (report, words) in [
        ("cuda_gpu_trace", ["--trace", "cuda"]),
        ("nvtx_sum", ["--trace", "nvtx"]),
        ("osrt_sum", ["--trace", "osrt"]),
        ("mpi_event_sum", ["--trace", "mpi"]),
        ("openmp_sum", ["--trace", "openmp"]),
        ("openacc_sum", ["--trace", "openacc"]),
        ("um_cpu_page_faults_sum", ["--cuda-um-cpu-page-faults", "true"]),
        ("cpu_sample_sum", ["--sample", "nsys profile"]),
    ] {
        let outcome = sandbox.run(&format!("stats a.sqlite -r {report} -q")).exits(0);
        outcome.says(&["SKIPPED: a.sqlite does not contain"]).says(&words);
        assert!(!outcome.stdout.contains("SKIPPED"));
    }
    let outcome = sandbox.run(&format!("stats a.sqlite -r {}", list(REPORTS))).exits(0);
    assert_eq!(outcome.stdout.matches("SKIPPED:").count(), REPORTS.split(' ').count());
}

#[test]
fn help_needs_no_input_and_lists_names_arguments_and_columns() {
    let sandbox = Sandbox::new();
    let help = |line| sandbox.run(line).exits(0);
    help("stats --help-reports").prints(&REPORTS.split(' ').collect::<Vec<_>>());
    help("analyze --help-rules").prints(&RULES.split(' ').collect::<Vec<_>>());
    help("stats --help-reports cuda_gpu_kern_gb_sum").prints(&["nvtx-name", "mangled", "GridXYZ"]);
    help("stats --help-reports ALL").prints(&["DurNonChild", "Total GPU PageFaults"]);
    help("analyze --help-rules gpu_time_util").prints(&["threshold", "chunks", "In-Use"]);
    sandbox.run("stats --help-reports nvtx_summ").exits(2).says(&["nvtx_sum"]);
}
