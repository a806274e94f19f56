//! The verdict on a recorded program that neither communicates nor marks its phases.

use wakeline_analysis::{Layout, REPORTS, Request, Scope, tabulate};
use wakeline_engine::Context;
use wakeline_engine::inputs::Inputs;
use wakeline_model::text::one_line;
use wakeline_model::{Cell, Result};

use crate::options::study::Studying;
use crate::words::{duration, percent, table};
use crate::{console, summary};

const ROWS: usize = 7;
const MAX_NAME_CHARS: usize = 64;
/// Each with its heading, and its columns of an amount and of a name.
const LISTS: [(&str, &str, [&str; 2]); 2] = [
    ("cpu_sample_sum", "On a CPU, by samples:", ["Self Samples", "Function"]),
    ("osrt_sum", "In OS calls, summed over threads:", ["Total Time (ns)", "Name"]),
];

pub fn run(context: &Context, inputs: Inputs, studying: &Studying) -> Result<()> {
    let requests =
        LISTS.map(|(name, ..)| Request::parse(name, "report", REPORTS, &[]).expect("it exists"));
    let time = studying.filter_time.unwrap_or_default();
    let scope = Scope { alignment: studying.reading.alignment(), time, range: None };
    let mut text =
        String::from("The program used no GPU, MPI or ranges, so it has no efficiency to judge.\n");
    let run =
        tabulate(context, inputs, (&requests, &scope, Layout::default()), |index, mut found| {
            let (_, heading, columns) = LISTS[index];
            let [amount, name] = columns.map(|wanted| {
                found.columns().iter().position(|column| column == wanted).expect("it has it")
            });
            let mut rows = Vec::new();
            found.write(&mut |row| {
                if let (&Cell::Number { scaled, .. }, Cell::Text(name)) = (&row[amount], &row[name])
                {
                    rows.push((scaled, one_line(name).chars().take(MAX_NAME_CHARS).collect()));
                }
                Ok(())
            })?;
            let total = rows.iter().map(|&(amount, _)| amount).sum::<i128>() as f64;
            let shown = |amount: i128| {
                if index == 0 { percent(amount as f64 / total) } else { duration(amount as i64) }
            };
            let first = rows.into_iter().filter(|&(amount, _)| amount > 0).take(ROWS);
            let lines = table(
                &first
                    .map(|(amount, name)| vec![format!("{:>10}", shown(amount)), name])
                    .collect::<Vec<_>>(),
            );
            text += &if lines.is_empty() { lines } else { format!("\n{heading}\n{lines}") };
            Ok(())
        })?;
    console::say(&(summary::warnings(&run) + &summary::notes(&run)));
    console::print(&(text + "\nMore: wakeline stats, view or info, on the same inputs.\n"))
}
