//! What queries give.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

#[test]
fn the_examples_of_the_manual_print_what_it_shows() {
    let sandbox = Sandbox::new();
    sandbox.run("demo -o job --ranks 4 --steps 10 --no-convert").exits(0);
    let examples = include_str!("../../../../../docs/sql.md").split("```sql\n").skip(1);
    assert!(examples.clone().count() >= 5);
    for example in examples {
        let (query, rest) = example.split_once("```\n\n```text\n").unwrap();
        let printed = sandbox.ask(query, "", "job").exits(0).stdout;
        assert_eq!(printed, rest.split_once("```").unwrap().0, "{query}");
    }
}

#[test]
fn sums_equal_those_of_stats_for_every_format() {
    let sandbox = Sandbox::new();
    sandbox.job(3, 2);
    let query = "SELECT sum(duration_ns) AS ns, count(*), median(duration_ns), min(duration_ns)
        FROM kernel GROUP BY full_name ORDER BY ns DESC";
    for input in ["job", "a.prv", "a.otf2", "a.json", "a.parquet", "a.sqlite"] {
        if input != "job" {
            sandbox.run(&format!("convert -o {input} job")).exits(0);
        }
        let table = sandbox.stats(&format!("-r cuda_gpu_kern_sum {input}"));
        assert!(table.rows.len() > 10);
        assert_eq!(
            sandbox.sql(query, input),
            table.pick("Total Time,Instances,Med,Min"),
            "{input}"
        );
    }
}

#[test]
fn times_are_on_one_axis_whichever_tables_are_asked_for_and_unknown_is_null() {
    let sandbox = Sandbox::new();
    for rank in 0..2 {
        sandbox.export(&format!("job/{rank}.sqlite"), |e| {
            e.session_start(DEFAULT_EPOCH_NS + 1000 * rank).kernel(10..30, "a", 0);
            e.unclosed_range(-5, "open");
        });
    }
    let kernels = sandbox.sql("SELECT rank, start_ns, correlation_id FROM kernel", "job");
    assert_eq!(kernels, ["0,15,n/a", "1,1015,n/a"]);
    let printed = sandbox.ask("SELECT start_ns, duration_ns FROM nvtx LIMIT 1", "-f json", "job");
    assert_eq!(printed.stdout, "[{\"start_ns\":0,\"duration_ns\":null}]\n");
}

/// Each of these would take hours if a table were scanned for each row of the other.
#[test]
fn joins_of_large_tables_end() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        for id in 1..=50_000 {
            launch(e.range(100 * id..100 * id + 60, "op"), 100 * id, "gemm", id);
        }
    });
    for query in [
        "SELECT count(*) FROM kernel k JOIN cuda_api c USING (rank, pid, correlation_id)",
        "SELECT count(*) FROM nvtx r JOIN kernel k ON k.rank = r.rank
            AND k.start_ns BETWEEN r.start_ns AND r.start_ns + r.duration_ns",
        "SELECT sum((SELECT count(*) FROM cuda_api c WHERE c.rank = k.rank
            AND c.correlation_id = k.correlation_id)) FROM kernel k",
    ] {
        assert_eq!(sandbox.sql(query, "a.sqlite"), ["50000"], "{query}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(12) })]

    // With `+`, SQLite hands no constraint to the table.
    #[test]
    fn skipping_chunks_changes_no_result(ranks in everything::ranks(), rank in 0..3, from in -5..40, length in 0..9) {
        let sandbox = Sandbox::new();
        sandbox.everything(&ranks);
        let filters = [
            format!("@rank = {rank}"), format!("@rank IN ('{rank}', 1.0)"), format!("@start_ns >= {from}"),
            format!("@start_ns < {from}.5 OR @rank = {rank}"), format!("@start_ns BETWEEN {from} AND {from} + {length}"),
        ];
        let [fast, plain] = ["", "+"].map(|mark| {
            let one = |filter: &String| format!("SELECT count(*), total(start_ns) FROM memset WHERE {filter}");
            let all = filters.iter().map(one).collect::<Vec<_>>().join(" UNION ALL ");
            sandbox.sql(&all.replace("@rank IN", if mark.is_empty() { "rank IN" } else { "CAST(rank AS INTEGER) IN" }).replace('@', mark), "job")
        });
        prop_assert_eq!(fast, plain);
    }

    #[test]
    fn aggregates_equal_their_definitions(mut values in vec(0..1000i64, 2..30), percent in 0..=100usize) {
        let sandbox = Sandbox::new();
        sandbox.export("a.sqlite", |e| {
            values.iter().for_each(|&ns| _ = e.range(0..ns, "a"));
            e.unclosed_range(0, "a");
        });
        let query = format!("SELECT median(x), percentile(x, {percent}), percentile_cont(x, {percent} / 100.0),
            stddev(x + 1e12), stddev_pop(x) FROM (SELECT duration_ns AS x FROM nvtx)");
        values.sort_unstable();
        let (count, last) = (values.len() as f64, values.len() - 1);
        let at = |percent: usize| {
            let (index, rest) = (percent * last / 100, (percent * last % 100) as f64 / 100.0);
            values[index] as f64 * (1.0 - rest) + values[last.min(index + 1)] as f64 * rest
        };
        let mean = values.iter().sum::<i64>() as f64 / count;
        let squares: f64 = values.iter().map(|&value| (value as f64 - mean).powi(2)).sum();
        let expected = [at(50), at(percent), at(percent), (squares / (count - 1.0)).sqrt(), (squares / count).sqrt()];
        for (found, expected) in sandbox.sql(&query, "a.sqlite")[0].split(',').zip(expected) {
            prop_assert!((found.parse::<f64>().unwrap() - expected).abs() < 1e-3, "{found}, not {expected}");
        }
    }
}
