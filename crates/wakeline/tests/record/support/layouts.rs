//! Has a C compiler check what a probe assumes about another library's structures.

use std::process::Command;

use super::{Lab, build};

#[track_caller]
pub fn check(prelude: &str, flags: &[String], assertions: &[String]) {
    assert!(!assertions.is_empty());
    let (lab, lines) = (
        Lab::new(),
        assertions.iter().map(|claim| format!("_Static_assert({claim}, {claim:?});\n")),
    );
    let source = format!("#include <stddef.h>\n{prelude}\n{}", lines.collect::<String>());
    std::fs::write(lab.path("layouts.c"), source).unwrap();
    build::run(Command::new("cc").arg("-fsyntax-only").args(flags).arg(lab.path("layouts.c")));
}
