//! The library gives what the commands print. The Python package's tests compare far more of it.

use serde_json::{Value as Json, json};
use wakeline::request::{By, Scaling};
use wakeline::{Cancel, ErrorKind, Job, Options, Table, Type, Value};

use crate::support::Sandbox;

fn job() -> (Sandbox, Job, String) {
    let sandbox = Sandbox::new();
    let folder = sandbox.job(4, 10).path("job");
    (sandbox, wakeline::open([&folder]).unwrap(), folder.display().to_string())
}

fn printed(sandbox: &Sandbox, line: &str) -> Json {
    serde_json::from_str(&sandbox.run(line).exits(0).stdout).unwrap()
}

fn rows(table: &Table) -> Json {
    let json = |value| match value {
        Value::Boolean(truth) => json!(u8::from(truth)),
        Value::Integer(number) => json!(number),
        Value::Real(number) => json!(number),
        Value::Text(text) => json!(text),
        _ => Json::Null,
    };
    let row = |at| table.columns().iter().map(|it| (it.name(), json(it.get(at)))).collect::<Json>();
    (0..table.len()).map(row).collect()
}

#[test]
fn tables_are_those_of_the_commands() {
    let (sandbox, job, _) = job();
    let request = job.stats().table("cuda_api_sum").by(By::Host).spread(true);
    let tables = request.filter_time(40_000_000..=99_999_999).run().unwrap();
    let line = "stats -q -f json -r cuda_api_sum --by host --spread --filter-time 40ms/100ms job";
    assert!(!tables[0].is_empty());
    assert_eq!(rows(&tables[0]), printed(&sandbox, line));
    assert_eq!(tables[0].to_string().lines().count(), 2 + tables[0].len());
}

#[test]
fn reports_are_those_of_the_commands() {
    let (sandbox, job, path) = job();
    for (report, line) in [
        (job.info(), "info"),
        (job.verdict().run(), "verdict"),
        (job.efficiency().by_range("forward").run(), "efficiency --by-range forward"),
        (job.stragglers().filter_time(..150_000_000).run(), "stragglers --filter-time /150ms"),
        (job.diff(&job).ranks(0, 2).run(), "diff --ranks 0,2"),
    ] {
        let report = report.unwrap();
        // Both go through the same parser, which rounds the last digit in its own way.
        let json: Json = report.json().to_string().parse().unwrap();
        assert_eq!(json, printed(&sandbox, &format!("{line} -f json {path}")), "{line}");
        assert!(!report.tables()[0].is_empty(), "{line}");
    }
}

#[test]
fn events_are_the_rows_of_sql() {
    let (_sandbox, job, _) = job();
    let request = job.events().table("nvtx").ranks([1, 3]).filter_time(50_000_000..90_000_000);
    let batches: Vec<_> = request.run().unwrap().batches().map(|it| rows(&it.unwrap())).collect();
    let filter = "rank + 0 IN (1, 3) AND start_ns + 0 BETWEEN 50000000 AND 89999999";
    assert_eq!(batches, [rows(&job.sql(&format!("SELECT * FROM nvtx WHERE {filter}")).unwrap())]);
}

#[test]
fn a_column_without_values_has_its_declared_type() {
    let (_sandbox, job, _) = job();
    let table = job.sql("SELECT name, rank, NULL FROM kernel LIMIT 0").unwrap();
    let types: Vec<_> = table.columns().iter().map(|column| column.value_type()).collect();
    assert_eq!(types, [Type::Text, Type::Integer, Type::Null]);
}

#[test]
fn another_thread_cancels_an_endless_call_and_a_stream() {
    let (_sandbox, job, _) = job();
    let cancel = Cancel::new();
    let job = job.with_cancel(cancel.clone());
    let mut batches = job.events().run().unwrap().batches();
    let endless =
        "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT max(x) FROM n";
    let call = std::thread::spawn(move || job.sql(endless));
    cancel.cancel();
    assert_eq!(call.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(batches.next().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(batches.next().is_none());
}

#[test]
fn wrong_arguments_are_refused() {
    let (_sandbox, job, path) = job();
    let errors = [
        wakeline::open([""; 0]).err(),
        Options::new().jobs(0).open([&path]).err(),
        Options::new().memory(0).open([&path]).err(),
        Options::new().comm_kernels("(").open([&path]).err(),
        job.stats().filter_time(5..5).run().err(),
        job.efficiency().scaling([&job], Scaling::Work(vec![1.0, f64::NAN])).run().err(),
        job.diff(&job).also_a(&job).run().err(),
        job.diff(&job).fail_above(f64::NAN).run().err(),
    ];
    assert_eq!(errors.map(|error| error.map(|it| it.kind())), [Some(ErrorKind::Usage); 8]);
}

/// A promise of the API, which the compiler checks.
const _: () = {
    const fn is_shared<T: Send + Sync + 'static>() {}
    is_shared::<(Job, Table, wakeline::Report, wakeline::Batches, wakeline::Error)>();
};
