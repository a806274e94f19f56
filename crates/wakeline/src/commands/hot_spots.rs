//! The verdict on a profile, and on a run that neither communicates nor marks its phases.

use serde_json::json;
use wakeline_analysis::{Layout, REPORTS, Request, Scope, Table, tabulate};
use wakeline_engine::Context;
use wakeline_engine::inputs::Inputs;
use wakeline_explain::EXPLAINED_KINDS;
use wakeline_model::text::one_line;
use wakeline_model::{Cell, Error, Kind, KindSet, Result};

use super::verdict::Answer;
use crate::options::study::Studying;
use crate::summary;
use crate::words::{duration, percent, table};

const ROWS: usize = 7;
const MAX_NAME_CHARS: usize = 64;
const SENTENCE: &str =
    "No GPU work, MPI or ranges were recorded, so there is no efficiency to judge.";
const OF_PROFILE: &str = "A profile has no timeline, so there is no efficiency to judge.";
/// Each with its columns of an amount and of a name.
const LISTS: [(&str, [&str; 2]); 3] = [
    ("cpu_sample_sum", ["Self Samples", "Function"]),
    ("osrt_sum", ["Total Time (ns)", "Name"]),
    ("flat_profile", ["Exclusive (ns)", "Name"]),
];
const LISTED_KINDS: KindSet = KindSet::of(&[Kind::Sample, Kind::OsRuntime, Kind::Pthread]);

/// The largest first.
type List = Vec<(i64, String)>;

pub fn is_all_there_is(inputs: &Inputs) -> bool {
    let is_recorded = inputs.profiler() == Some("wakeline");
    !inputs.may_hold(EXPLAINED_KINDS)
        && (is_recorded || inputs.may_hold(LISTED_KINDS.with(Kind::GpuMetric)))
}

pub fn judge(context: &Context, inputs: Inputs, studying: &Studying) -> Result<Answer> {
    if inputs.may_hold(KindSet::of(&[Kind::GpuMetric])) && !inputs.may_hold(LISTED_KINDS) {
        return Err(Error::request(
            format!("{:?} holds readings of GPUs, but no program to judge", inputs.paths[0]),
            "`wakeline stats` sums them up, `view` plots them, and `top --replay` plays a recording",
        ));
    }
    // A recording without events may hold anything, but a profile never has samples.
    let [has_paths, has_samples] =
        [Kind::CallPath, Kind::Sample].map(|kind| inputs.may_hold(KindSet::of(&[kind])));
    let (sentence, wanted) =
        if has_paths && !has_samples { (OF_PROFILE, 2..3) } else { (SENTENCE, 0..2) };
    let parse =
        |&(name, _): &(&str, _)| Request::parse(name, "report", REPORTS, &[]).expect("it exists");
    let requests: Vec<_> = LISTS[wanted.clone()].iter().map(parse).collect();
    let time = studying.filter_time.unwrap_or_default();
    let scope = Scope { alignment: studying.reading.alignment(), time, range: None };
    let mut lists = <[List; 3]>::default();
    let run = tabulate(context, inputs, (&requests, &scope, Layout::default()), |index, found| {
        let index = wanted.start + index;
        list(found, LISTS[index].1).map(|list| lists[index] = list)
    })?;
    let [functions, calls, regions] = &lists;
    let objects = |list: &List, key: &str| -> Vec<_> {
        list.iter().map(|(amount, name)| json!({ "name": name, key: amount })).collect()
    };
    let json = json!({
        "sentences": [sentence],
        "findings": [],
        "hot_spots": {
            "functions": objects(functions, "samples"),
            "os_calls": objects(calls, "total_ns"),
            "regions": objects(regions, "exclusive_ns"),
        },
        "warnings": summary::doubts(&run).collect::<Vec<_>>(),
    });
    Ok(Answer { json, text: text(sentence, &lists), untold: Some(run) })
}

fn list(mut found: Table<'_>, columns: [&str; 2]) -> Result<List> {
    let [amount, name] = columns.map(|wanted| {
        found.columns().iter().position(|column| column == wanted).expect("it has it")
    });
    let mut rows = List::new();
    found.write(&mut |row| {
        if let (&Cell::Number { scaled: amount @ 1.., .. }, Cell::Text(name)) =
            (&row[amount], &row[name])
        {
            rows.push((amount.try_into().unwrap_or(i64::MAX), name.to_string()));
        }
        Ok(())
    })?;
    Ok(rows)
}

fn text(sentence: &str, [functions, calls, regions]: &[List; 3]) -> String {
    let part = |heading: &str, list: &List, shown: &dyn Fn(i64) -> String| {
        let row = |(amount, name): &(i64, String)| {
            let name = one_line(name).chars().take(MAX_NAME_CHARS).collect();
            vec![format!("{:>10}", shown(*amount)), name]
        };
        let lines = table(&list.iter().take(ROWS).map(row).collect::<Vec<_>>());
        if lines.is_empty() { lines } else { format!("\n{heading}\n{lines}") }
    };
    let samples: f64 = functions.iter().map(|&(count, _)| count as f64).sum();
    format!(
        "{sentence}\n{}{}{}\nMore: wakeline stats, view or info, on the same inputs.\n",
        part("On a CPU, by samples:", functions, &|count| percent(count as f64 / samples)),
        part("In OS calls, summed over threads:", calls, &duration),
        part("Without their callees, summed over threads:", regions, &duration),
    )
}
