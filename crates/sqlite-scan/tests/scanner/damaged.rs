//! Damaged bytes give an error or values, never a panic or a hang.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;
use wakeline_sqlite_scan::Error;

use crate::fixture::{Fixture, sample};
use crate::read_everything::read_everything;

const PAGE_SIZE: usize = 512;

/// Turns a hang into a failure.
fn in_time<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(work()).ok());
    match receiver.recv_timeout(Duration::from_secs(120)) {
        Ok(result) => result,
        Err(RecvTimeoutError::Timeout) => panic!("the scanner hangs"),
        Err(RecvTimeoutError::Disconnected) => panic!("the scanner panicked"),
    }
}

/// Damage can go unnoticed, but it is never blamed on the disk.
fn is_readable(bytes: &[u8]) -> bool {
    let result = read_everything(bytes);
    assert!(!matches!(result, Err(Error::Io(_))), "{result:?}");
    result.is_ok()
}

#[test]
fn the_undamaged_sample_is_read_in_full() {
    assert_eq!(read_everything(&sample().bytes()).unwrap(), 61 + 2 + 20);
}

#[test]
fn random_damage_anywhere() {
    let sound = sample().bytes();
    in_time(move || {
        // Headers and cell pointers are at the start of a page, and are a small part of it.
        let offset = prop_oneof![0..24_usize, 0..PAGE_SIZE];
        let patch = prop_oneof![
            vec(any::<u8>(), 1..4),
            (select(&[0, 0x7f, 0x80, 0xff]), 1..12_usize).prop_map(|(byte, len)| vec![byte; len]),
            (0..20_u32).prop_map(|page| page.to_be_bytes().to_vec()),
        ];
        let edits = vec((0..sound.len() / PAGE_SIZE, offset, patch), 1..4);
        let outcome = TestRunner::new(crate::seeded(3000)).run(&edits, |edits| {
            let mut bytes = sound.clone();
            for (page, offset, patch) in edits {
                let target = &mut bytes[page * PAGE_SIZE + offset..];
                target.iter_mut().zip(patch).for_each(|(byte, new)| *byte = new);
            }
            is_readable(&bytes);
            Ok(())
        });
        outcome.unwrap();
    });
}

#[test]
fn a_delimiter_at_each_place_in_a_definition() {
    let sql = "CREATE TABLE t(a INTEGER, [b] 'REAL' DEFAULT (-0x1), c DEFAULT x'00' /* c */, \
               d AS (1e+1) STORED, PRIMARY KEY ((\"a\")))";
    let sound = Fixture::new(&format!("PRAGMA page_size = 512; {sql}")).bytes();
    let start = sound.windows(sql.len()).position(|it| it == sql.as_bytes()).unwrap();
    let outcomes = in_time(move || {
        let mut outcomes = Vec::new();
        for at in start..start + sql.len() {
            for &delimiter in b"()[]'\"`,-/* \0\xff" {
                let mut bytes = sound.clone();
                bytes[at] = delimiter;
                outcomes.push(is_readable(&bytes));
            }
        }
        outcomes
    });
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

/// Edits the root page of one of the sample's tables, given that page's number.
fn assert_noticed(table: &str, problem: &str, edit: impl FnOnce(&mut [u8], u32)) {
    let fixture = sample();
    let root =
        fixture.number(&format!("SELECT rootpage FROM sqlite_master WHERE name = '{table}'"));
    let mut bytes = fixture.bytes();
    edit(bytes.chunks_mut(PAGE_SIZE).nth(root as usize - 1).unwrap(), root as u32);
    let result = in_time(move || read_everything(&bytes));
    assert!(matches!(&result, Err(Error::Corrupt(it)) if it.contains(problem)), "{result:?}");
}

#[test]
fn a_page_that_is_its_own_child() {
    assert_noticed("events", "appears twice", |page, number| {
        page[8..12].copy_from_slice(&number.to_be_bytes());
    });
}

#[test]
fn a_child_outside_the_file() {
    for byte in [0, 0xff] {
        assert_noticed("events", "not in the file", |page, _| page[8..12].fill(byte));
    }
}

#[test]
fn an_index_page_in_a_table() {
    assert_noticed("long", "wrong kind", |page, _| page[0] = 10);
}

#[test]
fn rows_that_share_one_overflow_chain() {
    assert_noticed("long", "too long for the file", |page, _| {
        page[4] = 10;
        let first_cell = [page[8], page[9]];
        page[8..28].as_chunks_mut().0.fill(first_cell);
    });
}
