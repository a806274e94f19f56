//! Compares a printed table with the expected one, cell by cell and in order up to ties.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};

use super::{Table, range_ids};

/// An expected cell that any text fills.
const ANY_TEXT: &str = "<any text>";

#[derive(Clone, Copy, PartialEq)]
pub enum Decimals {
    /// Not yet rounded. Either neighbour is right only at a half.
    Unrounded,
    /// The same, but `StdDev` is from a sum of squares, which may move its last place by one.
    LossyDeviation,
    /// As `nsys` printed them, and so to be equalled.
    Printed,
}

pub struct Expected {
    /// With the rows beyond `limit`, since a tie may straddle it.
    pub table: Table,
    pub sorted_by: Vec<String>,
    pub limit: usize,
    pub decimals: Decimals,
}

impl Expected {
    /// Gives the number of cells, all of which agree.
    pub fn compare(&self, mut ours: Table) -> Result<usize> {
        let mut header = self.table.header.clone();
        header.retain(|name| !name.starts_with('_'));
        ensure!(ours.header == header, "the columns are {:?}, not {header:?}", ours.header);
        let (found, due) = (ours.rows.len(), self.table.rows.len().min(self.limit));
        ensure!(found == due, "there are {found} rows, not {due}");

        let mut theirs = self.table.select(&header)?;
        theirs.rows.iter_mut().flatten().for_each(guard_formula);
        range_ids::describe(&mut ours)?;
        range_ids::describe(&mut theirs)?;

        let places: Vec<_> = header.iter().map(|name| decimal_places(name)).collect();
        let exact: Vec<_> = (0..header.len())
            .filter(|&at| places[at].is_none() && theirs.rows.iter().all(|row| row[at] != ANY_TEXT))
            .collect();
        let key = |row: &[String]| exact.iter().map(|&at| row[at].clone()).collect::<Vec<_>>();
        let differing = |ours: &[String], theirs: &[String]| -> Vec<usize> {
            let agrees = |at: usize| self.agrees(&header[at], places[at], &ours[at], &theirs[at]);
            (0..header.len()).filter(|&at| !agrees(at)).collect()
        };

        let mut start = 0;
        for tied in self.table.select(&self.sorted_by)?.rows.chunk_by(|a, b| a == b) {
            let mut unused = HashMap::<_, Vec<_>>::new();
            for row in &theirs.rows[start..start + tied.len()] {
                unused.entry(key(row)).or_default().push(row);
            }
            for number in start..(start + tied.len()).min(found) {
                let row = &ours.rows[number];
                let alike = unused.entry(key(row)).or_default();
                if let Some(at) = alike.iter().position(|other| differing(row, other).is_empty()) {
                    alike.swap_remove(at);
                    continue;
                }
                let left = unused.values().flatten();
                let nearest = left.min_by_key(|other| differing(row, other).len());
                let nearest = nearest.expect("a tie has as many rows on both sides");
                let describe = |at: usize| {
                    format!("{} is {:.120}, not {:.120}", header[at], row[at], nearest[at])
                };
                let cells: Vec<_> = differing(row, nearest).into_iter().map(describe).collect();
                bail!("row {} ({:.100}): {}", number + 1, row.join(","), cells.join("; "));
            }
            start += tied.len();
        }
        Ok(found * header.len())
    }

    fn agrees(&self, column: &str, places: Option<usize>, ours: &str, theirs: &str) -> bool {
        if theirs == ANY_TEXT {
            return !ours.is_empty();
        }
        let places = places.filter(|_| self.decimals != Decimals::Printed);
        let (Some(places), Ok(printed), Ok(value)) =
            (places, ours.parse::<f64>(), theirs.parse::<f64>())
        else {
            return ours == theirs;
        };
        let is_lossy = self.decimals == Decimals::LossyDeviation && column.contains("StdDev");
        let steps = if is_lossy { 1.5 } else { 0.5 };
        let slack = steps * 0.1_f64.powi(places as i32) + 1e-13 * value.abs();
        ours.split_once('.').is_some_and(|(_, digits)| digits.len() == places)
            && (printed - value).abs() <= slack
    }
}

fn decimal_places(column: &str) -> Option<usize> {
    if column.contains("(MB") {
        return Some(3);
    }
    ["Avg", "Med", "StdDev", "(%)"].iter().any(|part| column.contains(part)).then_some(1)
}

/// Text that a spreadsheet would run gets a leading `'` in CSV. `--:text` is no formula.
fn guard_formula(cell: &mut String) {
    let is_tree = cell.starts_with("--") && cell.trim_start_matches('-').starts_with(':');
    if !is_tree
        && cell.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && cell.parse::<f64>().is_err()
    {
        cell.insert(0, '\'');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agrees(ours: &str, theirs: &str, limit: usize) -> bool {
        let table = Table::from_csv(theirs).unwrap();
        let sorted_by = table.header[..1].to_vec();
        let expected = Expected { table, sorted_by, limit, decimals: Decimals::Unrounded };
        expected.compare(Table::from_csv(ours).unwrap()).is_ok()
    }

    #[test]
    fn only_tied_rows_may_swap_or_be_cut() {
        let theirs = "N,Name\n3,a\n2,b\n2,c\n";
        assert!(agrees("N,Name\n3,a\n2,c\n2,b\n", theirs, 9));
        assert!(agrees("N,Name\n3,a\n2,c\n", theirs, 2));
        assert!(!agrees("N,Name\n3,a\n2,c\n", theirs, 9));
        assert!(!agrees("N,Name\n2,b\n3,a\n2,c\n", theirs, 9));
        assert!(!agrees("N,Name\n3,a\n2,b\n2,b\n", theirs, 9));
    }

    #[test]
    fn a_decimal_may_round_either_way_only_at_a_half() {
        let cases = [("0.3", "0.25", true), ("0.2", "0.25", true), ("0.2", "0.2501", false)];
        for (ours, theirs, right) in cases.into_iter().chain([("0.20", "0.2", false)]) {
            assert_eq!(agrees(&format!("Avg\n{ours}\n"), &format!("Avg\n{theirs}\n"), 9), right);
        }
    }

    #[test]
    fn range_ids_are_compared_by_structure() {
        let table = |rows| format!("Start (ns),RangeId,ParentId,RangeStack\n{rows}");
        let theirs = table("0,1,,:1\n5,2,,:2\n6,3,2,:2:3\n");
        assert!(agrees(&table("0,9,,:9\n5,8,,:8\n6,7,8,:8:7\n"), &theirs, 9));
        assert!(!agrees(&table("0,9,,:9\n5,8,,:8\n6,7,9,:9:7\n"), &theirs, 9));
    }
}
