//! `call_tree` and `flat_profile` equal a plain profile of the library's enters and leaves.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};

use super::printed::Printed;
use super::{same, table};

/// Gives the number of call paths.
pub fn check(wakeline: &Path, anchor: &Path, printed: &Printed, folder: &Path) -> Result<usize> {
    // By location, in the order of their enters: the name, the start and the end.
    let mut spans = BTreeMap::<u64, Vec<(&str, u64, Option<u64>)>>::new();
    let mut open = BTreeMap::<_, Vec<usize>>::new();
    for event in &printed.events {
        let Some(region) = printed.referent(event, "Region", "REGION") else { continue };
        let (own, open) =
            (spans.entry(event.id).or_default(), open.entry((event.id, region.id)).or_default());
        if event.record == "ENTER" {
            open.push(own.len());
            own.push((printed.span_name(event.id, region), event.time, None));
        } else {
            own[open.pop().context("a leave has no enter")?].2 = Some(event.time);
        }
    }
    let (mut tree, mut flat) = (BTreeMap::<_, [i64; 3]>::new(), BTreeMap::<_, [i64; 3]>::new());
    for own in spans.values() {
        let mut around = Vec::<(&str, u64)>::new();
        for (name, start, end) in
            own.iter().filter_map(|&(name, start, end)| Some((name, start, end?)))
        {
            around.retain(|&(_, until)| end <= until);
            let (mut path, ns) =
                (around.iter().map(|&(name, _)| name).collect::<Vec<_>>(), (end - start) as i64);
            if let Some(parent) = path.last() {
                tree.entry(path.join(" > ")).or_default()[2] -= ns;
                flat.entry(parent.to_string()).or_default()[2] -= ns;
            }
            let once = if path.contains(&name) { 0 } else { ns };
            path.push(name);
            for (sums, inclusive) in [
                (tree.entry(path.join(" > ")).or_default(), ns),
                (flat.entry(name.into()).or_default(), once),
            ] {
                *sums = [sums[0] + 1, sums[1] + inclusive, sums[2] + ns];
            }
            around.push((name, end));
        }
    }
    for (report, key, sums) in
        [("call_tree:full", "Call Path", &tree), ("flat_profile", "Name", &flat)]
    {
        let columns = [key, "Visits", "Inclusive (ns)", "Exclusive (ns)"].map(String::from);
        let rows = table(wakeline, &[anchor.into()], report, folder)?.select(&columns)?.rows;
        let expected: Vec<_> =
            sums.iter().map(|(key, [a, b, c])| format!("{key} {a} {b} {c}")).collect();
        same(&expected, &rows.iter().map(|row| row.join(" ")).collect::<Vec<_>>())?;
    }
    Ok(tree.len())
}
