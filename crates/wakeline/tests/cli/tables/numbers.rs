//! Medians, deviations, rounding, ties and units of time.

use super::support::*;

fn kernels(options: &str, durations: &[(&str, i64)]) -> Table {
    stats(&format!("cuda_gpu_kern_sum {options}"), |e| {
        durations.iter().for_each(|&(name, ns)| _ = e.kernel(0..ns, name, 1));
    })
}

#[test]
fn an_even_count_has_the_mean_of_the_middle_two_as_its_median() {
    kernels("", &[("a", 5464), ("a", 3956)])
        .has_rows(&["100.0,9420,2,4710.0,4710.0,3956,5464,1066.3,a"]);
    assert_eq!(kernels("", &[("a", 9), ("a", 1), ("a", 100), ("a", 2)]).pick("Med"), ["5.5"]);
}

#[test]
fn an_exact_half_rounds_as_its_nearest_double() {
    // The nearest doubles lie below 1.15 and above 1.35, and equal 1.25 and 6.25.
    for (twos, mean) in [(3, "1.1"), (7, "1.4")] {
        let durations: Vec<_> = (0..20).map(|n| ("a", 1 + i64::from(n < twos))).collect();
        assert_eq!(kernels("", &durations).pick("Avg"), [mean]);
    }
    assert_eq!(kernels("", &[("a", 1), ("a", 1), ("a", 1), ("a", 2)]).pick("Avg"), ["1.3"]);
    assert_eq!(kernels("", &[("a", 15), ("b", 1)]).pick("Time (%)"), ["93.8", "6.3"]);
    let sizes = stats("cuda_gpu_mem_size_sum", |e| _ = e.memset(0..1, 2500, 1));
    assert_eq!(sizes.pick("Total"), ["0.003"]);
}

#[test]
fn equal_totals_are_sorted_by_name() {
    let table = kernels("", &[("c", 5), ("a", 5), ("z", 6), ("b", 5)]);
    assert_eq!(table.pick("Name"), ["z", "a", "b", "c"]);
}

#[test]
fn long_and_nearly_equal_durations_keep_their_deviation() {
    const DAYS: i64 = 4_000_000_000_000_000;
    let table = kernels("", &[("a", DAYS + 1), ("a", DAYS + 2), ("a", DAYS + 4)]);
    assert_eq!(
        table.pick("Total Time,Avg,Med,StdDev"),
        ["12000000000000007,4000000000000002.3,4000000000000002.0,1.5"]
    );
}

#[test]
fn a_total_of_zero_gives_no_nan() {
    let table = kernels("", &[("a", 0), ("a", 0)]);
    assert_eq!(table.pick("Total Time,Instances,Avg,Med,StdDev"), ["0,2,0.0,0.0,0.0"]);
    assert!(["0.0", ""].contains(&table.pick("Time (%)")[0].as_str()), "{table:?}");
}

#[test]
fn a_span_that_never_ended_is_left_out_and_counted() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        e.range(10..30, "step");
        (0..37).for_each(|n| _ = e.unclosed_range(40 + n, "step"));
    });
    assert_eq!(sandbox.stats("a.sqlite -r nvtx_sum").pick("Total Time,Instances"), ["20,1"]);
    assert_eq!(sandbox.stats("a.sqlite -r nvtx_pushpop_trace").pick("Start,End"), ["10,30"]);
    sandbox.run("stats a.sqlite -r nvtx_sum").exits(0).says(&["37", "left out"]);
}

#[test]
fn timeunit_moves_the_point_and_keeps_every_digit() {
    let cases: [(&[_], _, _); 4] = [
        (&["nsec", "nanoseconds", "ns"], "ns", "2469135,1234567.5,1234567"),
        (&["usec", "microseconds", "us", "micro"], "us", "2469.135,1234.5675,1234.567"),
        (&["msec", "milliseconds", "ms"], "ms", "2.469135,1.2345675,1.234567"),
        (&["seconds", "sec", "s"], "s", "0.002469135,0.0012345675,0.001234567"),
    ];
    for (spellings, unit, expected) in cases {
        for spelling in spellings {
            let durations = [("a", 1_234_567), ("a", 1_234_568)];
            let table = kernels(&format!("--timeunit {spelling}"), &durations);
            let columns = format!("Total Time ({unit}),Avg ({unit}),Min ({unit})");
            assert_eq!(table.pick(&columns), [expected], "{spelling}");
            assert_eq!(table.pick("Time (%),Instances"), ["100.0,2"]);
        }
    }
}

#[test]
fn timeunit_reaches_traces_and_rules_but_not_sizes() {
    let trace = stats("cuda_gpu_trace --timeunit=usec", |e| _ = e.memset(-250..750, 2000, 1));
    let columns = "Start (us),Duration (us),Bytes (MB),Throughput (MB/s)";
    assert_eq!(trace.pick(columns), ["-0.250,1.000,0.002,2000.000"]);
    let rule = analyze("cuda_api_sync --timeunit msec", |e| {
        e.cuda_call(MS..3 * MS + 1, "cudaDeviceSynchronize_v3020", 1);
    });
    assert_eq!(rule.pick("Duration (ms),Start (ms)"), ["2.000001,1.000000"]);
}
