//! Holds every command, also a future one, to the options that `docs/reference/commands.md` promises.

use std::ffi::OsString;

use clap::Arg;
use wakeline::cli::{arguments, definition};

/// These keep the letters of the programs that they stand in for.
const STAND_INS: [&str; 4] = ["top", "record", "profile", "nsys2prv"];

pub fn option<'a>(command: &'a clap::Command, long: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|option| {
        option.get_long() == Some(long)
            || option.get_all_aliases().is_some_and(|all| all.contains(&long))
    })
}

fn each(mut check: impl FnMut(&clap::Command, &str)) {
    let mut program = definition();
    program.build();
    program.get_subcommands().for_each(|command| check(command, command.get_name()));
}

fn value_name(option: &Arg) -> &str {
    option.get_value_names().map_or("", |names| names[0].as_str())
}

/// Whether a command takes these words, whatever else it may still need.
fn takes(name: &str, words: &[&str]) -> bool {
    let line = ["wakeline", name].into_iter().chain(words.iter().copied()).map(OsString::from);
    let outcome = definition().try_get_matches_from(arguments(line.collect()));
    outcome
        .err()
        .is_none_or(|error| error.kind() == clap::error::ErrorKind::MissingRequiredArgument)
}

#[test]
fn whatever_reads_traces_has_the_options_for_inputs_and_resources() {
    let mut readers = 0;
    each(|command, name| {
        if command.get_positionals().any(|it| ["INPUT", "RUN", "REPORT"].contains(&value_name(it)))
        {
            readers += 1;
            for long in
                "align skip-bad nsys force-export cache-dir jobs memory scratch quiet".split(' ')
            {
                assert!(option(command, long).is_some(), "{name} lacks --{long}");
            }
        }
    });
    assert!(readers >= 12, "{readers}");
}

#[test]
fn whatever_writes_a_named_output_replaces_it_by_either_word() {
    each(|command, name| {
        // `demo` replaces only what an earlier demo wrote.
        if (option(command, "output").is_some() && name != "demo")
            || option(command, "force").is_some()
        {
            let bare: [&[&str]; 2] = [&["--force"], &["--force-overwrite"]];
            for words in bare.into_iter().filter(|_| name != "profile") {
                assert!(takes(name, words), "{name} {words:?}");
            }
            for word in ["--force-overwrite=true", "--force-overwrite=false"] {
                assert!(takes(name, &[word]), "{name} {word}");
            }
        }
    });
}

#[test]
fn a_format_may_always_be_text_or_json() {
    each(|command, name| {
        for format in ["text", "json"].into_iter().filter(|_| option(command, "format").is_some()) {
            assert!(takes(name, &["--format", format]), "{name} --format {format}");
        }
    });
}

#[test]
fn the_common_options_have_their_letters() {
    each(|command, name| {
        for (long, short) in [("output", 'o'), ("quiet", 'q'), ("jobs", 'j'), ("format", 'f')] {
            let Some(found) = option(command, long) else { continue };
            let is_excused = STAND_INS.contains(&name) && short == 'f';
            assert!(is_excused || found.get_short() == Some(short), "{name} --{long}");
        }
        let output = command.get_arguments().find(|option| option.get_short() == Some('o'));
        assert!(output.is_none_or(|option| option.get_long() == Some("output")), "{name} -o");
    });
}

#[test]
fn times_sizes_and_windows_take_the_same_units_everywhere() {
    let mut tried = 0;
    each(|command, name| {
        for (option, long) in command.get_arguments().filter_map(|it| Some((it, it.get_long()?))) {
            let (good, bad): (&[&str], _) = match value_name(option) {
                "TIME" | "NS" | "MILLISECONDS" | "SECONDS" | "TENTHS" => {
                    (&["2s", "1.5s", "250ms", "2000us", "1m30s"], "2parsecs")
                }
                "SIZE" => (&["512M", "1.5GiB", "4g"], "2Q"),
                "[START]/[END]" => (&["1.5s/2s", "/40ms", "1000/"], "2s"),
                _ => continue,
            };
            let takes = |value| takes(name, &[&format!("--{long}={value}")]);
            assert!(good.iter().copied().all(takes) && !takes(bad), "{name} --{long}");
            tried += 1;
        }
    });
    assert!(tried >= 30, "{tried}");
}

#[test]
fn every_option_that_is_shown_is_explained() {
    each(|command, name| {
        for option in command.get_arguments().filter(|it| !it.is_hide_set() && !it.is_positional())
        {
            assert!(option.get_help().is_some(), "{name} {option}");
        }
    });
}
