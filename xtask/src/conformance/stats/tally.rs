//! Counts the tables and cells that agree.

use std::collections::BTreeMap;

use anyhow::Result;

#[derive(Default)]
pub struct Tally {
    with_rows: usize,
    empty: usize,
    wrong: usize,
    cells: usize,
    cells_by_request: BTreeMap<String, usize>,
}

impl Tally {
    /// `compared` holds the number of cells, if they agree.
    pub fn add(&mut self, request: &str, compared: &Result<usize>) {
        let cells = *compared.as_ref().unwrap_or(&0);
        match compared {
            Ok(0) => self.empty += 1,
            Ok(_) => self.with_rows += 1,
            Err(_) => self.wrong += 1,
        }
        self.cells += cells;
        *self.cells_by_request.entry(request.to_owned()).or_default() += cells;
    }

    pub fn print(&self, reference: &str) {
        let Self { with_rows, empty, wrong, cells, .. } = self;
        println!(
            "{with_rows} tables with {cells} cells agree with {reference}, \
             {empty} more are empty on both sides, and {wrong} differ"
        );
    }

    /// Two empty tables prove little. Returns whether each request agreed on rows somewhere.
    pub fn all_had_rows(&self) -> bool {
        let unproven: Vec<_> = self.cells_by_request.iter().filter(|entry| *entry.1 == 0).collect();
        for (request, _) in &unproven {
            println!("FAILED {request} never agreed on a table with rows");
        }
        unproven.is_empty()
    }
}
