//! Real programs give the same output when they are recorded, with the default settings.

use std::fs;

use crate::support::{Kind, Lab, Outcome, build};

/// Runs a shell's line in a fresh folder, as it is and recorded.
#[track_caller]
fn gives_the_same(line: &str) {
    let run = |prefix: &[&str]| {
        let lab = Lab::new();
        fs::create_dir(lab.path("work")).unwrap();
        let mut command = lab.command_of(prefix[0], "");
        command.args(&prefix[1..]).args(["sh", "-c", &format!("cd work; exec 2>&1; {line}")]);
        let outcome = Outcome::new(command.output().unwrap()).exits(0);
        (outcome.stdout, lab.read().of(Kind::Process).len())
    };
    let ((plain, _), (recorded, processes)) =
        (run(&["env"]), run(&[Lab::PROGRAM, "record", "-o", "run", "--"]));
    assert!(processes > 1 && !plain.is_empty());
    assert_eq!(plain, recorded);
}

#[test]
fn coreutils_behave_the_same() {
    gives_the_same(
        "seq 200000 | sort -r --parallel=2 -S 1M | tee a | sha256sum; cp a b; mkdir -p x/y; mv b x/y; \
         tar cf - x | gzip | gzip -d | tar tf -; find . -type f -exec wc {} + | sort; yes | head -n 2; cat missing; \
         timeout 0.05 sleep 5; echo $?; dd if=a bs=1k count=3 status=none | cksum; ls /proc/self/fd; \
         printf 'a b' | xargs -n1 echo; mkfifo p; (echo piped >p &); cat p",
    );
}

#[test]
fn a_compiler_writes_the_same_program() {
    let (source, headers) = (build::source("payloads.cpp"), build::nvtx());
    gives_the_same(&format!(
        "c++ -O1 {headers} {} -o program -ldl && sha256sum program && ./program",
        source.display()
    ));
}

#[test]
fn python_behaves_the_same() {
    gives_the_same(&format!("{} {}", build::python(), build::source("everyday.py").display()));
}

#[test]
fn a_program_with_address_sanitizer_still_runs() {
    let program = build::with("cc", "hello.c", Some("sanitized"), &["-fsanitize=address"]);
    gives_the_same(&format!("ASAN_OPTIONS=detect_leaks=0 {program}; true"));
}
