//! The table of requests, with and without its lock, against a plain list.
//!
//! The library links only inside a traced program, so the two files are compiled here, and what
//! a request merely carries is a number.

#[path = "../src/mpi/requests.rs"]
#[allow(dead_code)]
mod requests;
#[path = "../src/mpi/shared.rs"]
mod shared;

mod call {
    pub type Word = usize;
}
mod communicators {
    pub type Communicator = ();
}
mod row {
    pub type Row = usize;
}

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use requests::{Request, Requests};
use shared::Shared;

#[derive(Clone, Copy, Debug)]
enum Step {
    Add { is_persistent: bool },
    Fail,
    Start,
    Complete,
    Free,
}

/// A step, its handle, and how many requests were added since its call began.
type Script = Vec<(Step, usize, u64)>;

/// Few handles, so that many requests share one.
fn scripts() -> impl Strategy<Value = Script> {
    let step = prop_oneof![
        4 => any::<bool>().prop_map(|is_persistent| Step::Add { is_persistent }),
        1 => Just(Step::Fail),
        1 => Just(Step::Start),
        3 => Just(Step::Complete),
        1 => Just(Step::Free),
    ];
    prop::collection::vec((step, 0..3usize, 0..4u64), 0..120)
}

struct Entry {
    handle: usize,
    serial: u64,
    number: u32,
    request: Request,
}

/// Threads that share a table have their own handles, from `first_handle` on.
fn follow(table: &Shared<Requests>, script: &Script, first_handle: usize) -> Vec<Entry> {
    let mut plain = Vec::<Entry>::new();
    for (row, &(step, handle, age)) in script.iter().enumerate() {
        let handle = first_handle + handle;
        let began = table.take().serial.saturating_sub(age);
        let meant = plain.iter().rposition(|it| it.handle == handle && it.serial < began);
        let expected = meant.map(|at| (plain[at].number, plain[at].request.row));
        match step {
            Step::Add { is_persistent } => {
                let number = table.take().reserve();
                assert!(plain.iter().all(|other| other.number != number), "{number} is in use");
                let request =
                    Request { row, is_persistent, is_active: !is_persistent, ..Request::default() };
                let mut table = table.take();
                plain.push(Entry { handle, serial: table.serial, number, request });
                table.add(number, handle, request);
            }
            Step::Fail => {
                let number = table.take().reserve();
                table.take().release(number);
            }
            Step::Start => {
                let mut table = table.take();
                let found = table.find(handle, began).map(|(number, request)| {
                    request.is_active = true;
                    (number, request.row)
                });
                assert_eq!(found, expected);
                meant.into_iter().for_each(|at| plain[at].request.is_active = true);
            }
            Step::Complete => {
                let found = table.take().complete(handle, began).map(|(at, it)| (at, it.row));
                let active = meant.filter(|&at| plain[at].request.is_active);
                assert_eq!(found, active.and(expected));
                match active {
                    Some(at) if plain[at].request.is_persistent => {
                        plain[at].request.is_active = false;
                    }
                    Some(at) => _ = plain.remove(at),
                    None => {}
                }
            }
            Step::Free => {
                let found = table.take().remove(handle, began).map(|request| request.row);
                assert_eq!(found, meant.map(|at| plain.remove(at).request.row));
            }
        }
    }
    plain
}

/// One test, because the lock cannot be turned off again.
#[test]
fn requests_are_those_of_a_plain_list_without_the_lock_and_with_it() {
    let config =
        Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let alone = |script| {
        follow(&Shared::new(Requests::default()), &script, 0);
        Ok(())
    };
    TestRunner::new(config.clone()).run(&scripts(), alone).unwrap();

    shared::expect_threads();
    let together = |scripts: [Script; 4]| {
        let (table, start) = (&Shared::new(Requests::default()), &std::sync::Barrier::new(4));
        let left = std::thread::scope(|scope| {
            let threads = [0, 1, 2, 3].map(|thread| {
                let script = &scripts[thread];
                scope.spawn(move || {
                    start.wait();
                    (0..10)
                        .flat_map(|round| follow(table, script, 100 * thread + 3 * round))
                        .collect()
                })
            });
            threads.map(|thread| -> Vec<Entry> { thread.join().unwrap() })
        });
        let mut numbers: Vec<_> = left.iter().flatten().map(|entry| entry.number).collect();
        numbers.sort_unstable();
        prop_assert!(numbers.is_sorted_by(|a, b| a < b), "two threads hold one number");
        Ok(())
    };
    TestRunner::new(config).run(&[(); 4].map(|()| scripts()), together).unwrap();
}
