//! GCC's and LLVM's OpenMP runtimes give the constructs that a program was written to give.

use crate::support::{Kind, Lab, build};

/// The options that choose each runtime. LLVM's also runs what GCC has compiled.
const RUNTIMES: [&str; 2] = ["", "-e LD_PRELOAD=libomp.so.5"];

fn line(runtime: &str, arguments: &str) -> String {
    let program = build::with("cc", "openmp/constructs.c", None, &["-fopenmp"]);
    format!("-t openmp -e OMP_WAIT_POLICY=passive {runtime} {program} {arguments}")
}

#[test]
fn each_construct_is_recorded_as_often_as_it_runs() {
    for runtime in RUNTIMES {
        let lab = Lab::new();
        let run = lab.record(&line(runtime, ""));
        assert_eq!(run.outcome().stdout, format!("{}\n", 3 * (4950 + 2) + 2000 + 21));
        assert!(run.of(Kind::Loss).is_empty() && run.of(Kind::Message).is_empty());
        let all = run.of(Kind::OpenMp);
        assert!(all.iter().all(|span| !span.is_unfinished));
        // LLVM's runtime tells where a region is started from, and GCC's which function it runs.
        assert_eq!(all.iter().any(|span| span.name.contains("._omp_fn.")), runtime.is_empty());
        // LLVM's runtime runs GCC's sections as a loop.
        let sections = if runtime.is_empty() { 6 } else { 0 };
        let counts = [
            ("parallel", 4),
            ("loop", 12 - sections),
            ("sections", sections),
            ("critical", 6),
            ("lock", 2),
            ("lock wait", 2),
            ("taskwait", 33),
        ];
        assert_eq!(counts.map(|(name, _)| (name, run.named(name).len())), counts, "{runtime}");
        let starting = |text| all.iter().filter(|span| span.name.starts_with(text)).count();
        assert_eq!([starting("shared_work"), starting("fibonacci")], [6, 66]);
        let regions = run.named("parallel");
        for span in &all {
            // The clock is read out of order, and by another core.
            let lies_in = |start, end| start <= span.start + 10_000 && span.end <= end + 10_000;
            assert!(regions.iter().any(|region| lies_in(region.start, region.end)), "{span:?}");
        }

        lab.run("convert -o run.prv run.wakeline").exits(0);
        let trace = std::fs::read_to_string(lab.path("run.prv")).unwrap();
        let values = [
            ("60000001:3", 4),
            ("60000002:4", 12 - sections),
            ("60000002:5", sections),
            ("60000006:6", 2),
            ("60000007:3", 6),
        ];
        assert_eq!(
            values.map(|(value, _)| (value, trace.matches(&format!(":{value}:")).count())),
            values
        );
        lab.run("convert -o run.otf2 run.wakeline").exits(0);
        build::run(&mut lab.command_of("otf2-print", "-Werror --silent run.otf2"));
        let sums = |input| lab.json(&format!("stats -q -f json -r openmp_sum {input}"));
        assert_eq!(sums("run.prv"), sums("run.wakeline"));
        assert_eq!(sums("run.otf2"), sums("run.wakeline"));
    }
}

#[test]
fn a_planted_imbalance_between_threads_gives_its_load_balance() {
    for runtime in RUNTIMES {
        let lab = Lab::new();
        lab.record(&line(runtime, "imbalance"));
        let found = &lab.json("efficiency --format json run.wakeline")["runs"][0];
        let balance = found["metrics"]["load_balance"].as_f64().unwrap();
        assert!(found["threads"] == 2 && (balance - 0.75).abs() < 0.02, "{found}");
    }
}
