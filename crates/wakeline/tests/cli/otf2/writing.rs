//! The files that `convert -o NAME.otf2` makes, and the records of messages in them.

use std::process::Command;

use crate::support::*;

impl Sandbox {
    /// Converts to `out.otf2`, which the official library must read without a warning. Gives
    /// what it prints, with single spaces.
    #[track_caller]
    pub(super) fn to_otf2(&self, arguments: &str) -> (String, Outcome) {
        let outcome = self.run(&format!("convert --force -o out.otf2 {arguments}")).exits(0);
        let printed =
            Command::new("otf2-print").args(["-Werror", "-A"]).arg(self.path("out.otf2")).output();
        let printed =
            Outcome::new(printed.expect("this needs otf2-print, of Debian's otf2-tools")).exits(0);
        assert!(printed.stderr.is_empty() && !printed.stdout.contains("INVALID"), "{printed:?}");
        (
            printed.stdout.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "),
            outcome,
        )
    }
}

#[test]
fn the_bytes_do_not_depend_on_threads_or_memory() {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| {
        (0..9000).for_each(|step| {
            _ = e.range(step * 9..step * 9 + 5, &format!("step {step:030}")).kernel(
                step..step + 1,
                "k",
                step,
            )
        });
    });
    let [one, several] = ["--jobs 1", "--jobs 3 --memory 32M"].map(|options| {
        sandbox.to_otf2(&format!("a.sqlite {options}"));
        let names = sandbox.files(".").into_iter().filter(|name| name.starts_with("out"));
        names.map(|name| sandbox.read(&name)).collect::<Vec<_>>()
    });
    assert!(one == several && one.iter().filter(|file| file.len() > 256 << 10).count() >= 2);
    assert_eq!(sandbox.info("out.otf2")["events"]["kernel"], 9000);
}

#[test]
fn only_an_archive_is_replaced_and_only_with_force() {
    let sandbox = Sandbox::new();
    sandbox.job(2, 1).to_otf2("job");
    let before = sandbox.files(".");
    let refused = |line: &str, words: &[&str]| {
        sandbox.run(&format!("convert {line}")).exits(1).says(words);
        assert_eq!(sandbox.files("."), before);
    };
    refused("-o out.otf2 job", &["already exists", "--force"]);
    refused("-f -o job.otf2 job", &["needs the folder \"job\"", "another name"]);
    refused("-f -o out.otf2 out.otf2", &["is an input"]);
    refused("-f -o out.otf2 --filter-time 1000s/ job", &["no events"]);
    sandbox
        .run_after("trap '' XFSZ; ulimit -f 1", "convert -f -o out.otf2 job")
        .exits(1)
        .says(&["cannot write"]);
    assert_eq!(sandbox.files("."), before);
    sandbox.to_otf2("job --ranks 1 --types mpi");
    assert_eq!(sandbox.files("out"), ["0.def", "0.evt"]);
}

#[test]
fn what_is_left_out_or_changed_is_counted() {
    let sandbox = Sandbox::new();
    let (printed, outcome) = sandbox.job(2, 2).to_otf2("job --ranks 1");
    outcome.says(&["left out, as the format has no place", "sched", "sync"]);
    assert!(outcome.noted(Loss::UnwrittenMessages) > 0 && !printed.contains("\nMPI_ISEND"));
    assert!(printed.contains("COMPLETE\nProperty value false"));
    assert!(sandbox.to_otf2("job").0.contains("COMPLETE\nProperty value true"));
    sandbox.export("a.sqlite", |e| _ = e.range(0..1, "a\0b").range(2..3, &"é".repeat(40_000)));
    assert_eq!(sandbox.to_otf2("a.sqlite").1.noted(Loss::ChangedNames), 2);
}

#[test]
fn a_wildcard_gets_its_sender_and_a_request_the_test_that_succeeds() {
    let sandbox = Sandbox::new();
    sandbox.export("job/0.sqlite", |e| {
        _ = e.mpi_rank(0, 2).mpi_p2p(30..31, "MPI_Send", message(1, 5, 8))
    });
    sandbox.export("job/1.sqlite", |e| {
        e.mpi_rank(1, 2).mpi_p2p(1..2, "MPI_Irecv", message(-1, -1, 8)).with("requestHandle", 9);
        e.mpi_wait(10..11, "MPI_Test", &[9]).mpi_wait(40..41, "MPI_Test", &[9]);
    });
    let (printed, _) = sandbox.to_otf2("job");
    let receives: Vec<_> = printed.lines().filter(|line| line.starts_with("MPI_IRECV ")).collect();
    assert!(
        matches!(receives[..], [one] if one.starts_with("MPI_IRECV 1 41 Sender: 0") && one.contains("Tag: 5")),
        "{printed}"
    );
}

#[test]
fn damage_to_our_own_attributes_gives_a_trace_or_an_error() {
    let sandbox = Sandbox::new();
    sandbox.job(2, 1).to_otf2("job --types gpu,mpi,openacc,nvtx");
    let names: Vec<_> =
        sandbox.files(".").into_iter().filter(|name| name.ends_with(".evt")).collect();
    let mut codes = std::collections::BTreeSet::new();
    for seed in 0..40 {
        let name = &names[seed % names.len()];
        let (whole, mut bytes) = (sandbox.read(name), sandbox.read(name));
        bytes[18 + seed * 7919 % (whole.len() - 18)] ^= 1 << (seed % 8);
        codes.insert(sandbox.write(name, bytes).run("convert -q -f -o again.prv out.otf2").code);
        sandbox.write(name, whole);
    }
    assert_eq!(Vec::from_iter(codes), [Some(0), Some(1)]);
}
