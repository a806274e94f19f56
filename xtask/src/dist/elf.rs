//! Whether a program or library asks for more than the oldest system has.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::text;
use super::toolchain::{GLIBC, Toolchain};

/// What manylinux_2_28 allows.
const NEWEST: [(&str, &str); 2] = [("GLIBC", GLIBC), ("GCC", "7.0.0")];
const LIBRARIES: [&str; 9] = [
    "ld-linux",
    "libc.so.6",
    "libdl.so.2",
    "libgcc_s.so.1",
    "libm.so.6",
    "libpthread.so.0",
    "librt.so.1",
    "libutil.so.1",
    "libwakeline_core.so",
];
/// The probe's core and Python give these symbols, without versions.
const UNVERSIONED: [&str; 3] = ["wakeline_", "Py", "_Py"];

pub fn check(toolchain: &Toolchain, file: &Path) -> Result<()> {
    let mut readelf = Command::new(toolchain.tool("readelf"));
    readelf.env("LC_ALL", "C").args(["--wide", "--dynamic", "--dyn-syms", "--segments"]);
    let printed = text(readelf.arg(file))?;
    ensure!(printed.contains("@GLIBC_"), "{file:?} has no symbols that can be checked");
    // Grace's kernels have pages of 64 KiB.
    let page_bytes = if toolchain.arch == "aarch64" { 64 << 10 } else { 4 << 10 };
    let faults: Vec<_> = printed.lines().filter(|line| !is_sound(line, page_bytes)).collect();
    ensure!(faults.is_empty(), "{file:?} would not load everywhere:\n{}", faults.join("\n"));
    Ok(())
}

fn is_sound(line: &str, page_bytes: u64) -> bool {
    let numbers =
        |text: &str| text.split('.').map(str::parse).collect::<Result<Vec<u32>, _>>().ok();
    let is_old = |version: &str| {
        let (family, own) = version.split_once('_').unwrap_or_default();
        let newest = NEWEST.iter().find(|newest| newest.0 == family).and_then(|it| numbers(it.1));
        numbers(own).zip(newest).is_some_and(|(own, newest)| own <= newest)
    };
    let words: Vec<_> = line.split_whitespace().collect();
    match words[..] {
        [_, "(NEEDED)", .., name] => LIBRARIES.iter().any(|known| name[1..].starts_with(known)),
        [_, "(RPATH)" | "(RUNPATH)", .., path] => path == "[$ORIGIN]",
        ["LOAD", .., alignment] => u64::from_str_radix(alignment.trim_start_matches("0x"), 16)
            .is_ok_and(|it| it >= page_bytes),
        _ => match words.iter().skip_while(|&&word| word != "UND").nth(1) {
            None => true,
            Some(symbol) => match symbol.split_once('@') {
                Some((_, version)) => is_old(version),
                // The linker lets a library keep a symbol that the old glibc lacks.
                None => {
                    words.contains(&"WEAK") || UNVERSIONED.iter().any(|it| symbol.starts_with(it))
                }
            },
        },
    }
}

#[test]
fn what_an_old_system_lacks_is_found() {
    for (line, expected) in [
        ("5: 0 0 FUNC GLOBAL DEFAULT UND fcntl64@GLIBC_2.28 (4)", true),
        ("5: 0 0 FUNC GLOBAL DEFAULT UND memcpy@GLIBC_2.3.4 (4)", true),
        ("5: 0 0 FUNC GLOBAL DEFAULT UND dlsym@GLIBC_2.34 (4)", false),
        ("5: 0 0 FUNC GLOBAL DEFAULT UND _dl_argv@GLIBC_PRIVATE (4)", false),
        ("5: 0 0 FUNC GLOBAL DEFAULT UND __extendhfsf2@GCC_12.0.0 (4)", false),
        ("5: 0 0 NOTYPE GLOBAL DEFAULT UND gettid", false),
        ("5: 0 0 NOTYPE WEAK DEFAULT UND gettid", true),
        ("0x1 (NEEDED) Shared library: [libm.so.6]", true),
        ("0x1 (NEEDED) Shared library: [libz.so.1]", false),
        ("0xf (RPATH) Library rpath: [/opt/gcc/lib]", false),
        ("LOAD 0x0 0x0 0x0 0x10 0x10 R E 0x10000", true),
        ("LOAD 0x0 0x0 0x0 0x10 0x10 R E 0x1000", false),
    ] {
        assert_eq!(is_sound(line, 64 << 10), expected, "{line}");
    }
}
