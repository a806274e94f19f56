//! Range ids are arbitrary, so each is replaced by what it stands for.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};

use super::Table;

/// The columns that tell one range from another, of which each table has some.
const IDENTITY: [&str; 7] =
    ["Start (ns)", "Duration (ns)", "Orig Start (ns)", "Orig Duration (ns)", "TID", "Lvl", "Style"];

pub fn describe(table: &mut Table) -> Result<()> {
    let [Some(id), Some(parent), Some(stack)] =
        ["RangeId", "ParentId", "RangeStack"].map(|name| table.column(name))
    else {
        return Ok(());
    };
    let identity: Vec<_> = IDENTITY.iter().filter_map(|name| table.column(name)).collect();
    let mut ranges = HashMap::from([(String::new(), String::new())]);
    for row in table.rows.iter().filter(|row| !row[id].is_empty()) {
        let cells: Vec<_> = identity.iter().map(|&at| row[at].as_str()).collect();
        let earlier = ranges.insert(row[id].clone(), cells.join("/"));
        ensure!(earlier.is_none(), "two ranges have the id {}", row[id]);
    }
    let find = |id: &str| ranges.get(id).cloned().with_context(|| format!("no range has id {id}"));
    for row in &mut table.rows {
        for at in [id, parent, stack] {
            row[at] = row[at].split(':').map(find).collect::<Result<Vec<_>>>()?.join(":");
        }
    }
    Ok(())
}
