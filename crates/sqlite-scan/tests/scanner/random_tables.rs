//! The scanner equals SQLite on tables with random histories.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use wakeline_sqlite_scan::Database;

use crate::plan::plans;
use crate::reference::{assert_scans_match, assert_table_matches};

proptest! {
    #![proptest_config(crate::seeded(160))]

    #[test]
    fn any_columns_of_any_split_equal_sqlite(
        plan in plans(),
        picks in vec(any::<Index>(), 0..10),
        cuts in vec(any::<Index>(), 0..5),
    ) {
        let fixture = plan.build();
        assert_table_matches(&fixture, "t");

        let database = Database::from_bytes(fixture.bytes()).unwrap();
        let table = database.table("T").unwrap();
        let mut names: Vec<_> = table.columns().iter().map(|name| name.to_uppercase()).collect();
        names.push("absent".into());
        let columns: Vec<_> = picks.iter().map(|pick| pick.get(&names).as_str()).collect();
        let leaves = database.leaves(table).unwrap();
        assert_scans_match(&fixture, &database, "t", &split(&leaves, &cuts), &columns);
    }
}

/// Some parts may be empty.
fn split<'a>(mut leaves: &'a [u32], cuts: &[Index]) -> Vec<&'a [u32]> {
    let mut parts = Vec::new();
    for cut in cuts {
        let part;
        (part, leaves) = leaves.split_at(cut.index(leaves.len() + 1));
        parts.push(part);
    }
    parts.push(leaves);
    parts
}
