//! Every command line in the manual and in the help is one that the program takes.

use std::ffi::OsString;

use clap::error::ErrorKind;
use wakeline::cli::{arguments, definition};

/// As a shell splits them, up to the end of the command. What it would expand becomes `1`.
fn words(line: &str) -> Vec<String> {
    let (mut all, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for c in line.chars() {
        match (quote, c) {
            (None, '"' | '\'') => (quote, _) = (Some(c), word.get_or_insert_default()),
            (Some(open), _) if c == open => quote = None,
            (None, ' ') => all.extend(word.take()),
            (None, '#') if word.is_none() => break,
            (None, '|' | '&' | '>' | ')' | ';') => break,
            _ => word.get_or_insert_default().push(c),
        }
    }
    all.extend(word);
    all.into_iter().map(|word| if word.contains('$') { "1".into() } else { word }).collect()
}

/// The arguments of the program, if the line starts it.
fn call(line: &str) -> Option<Vec<OsString>> {
    let line = line.split(" # ").next()?;
    let starts =
        ["wakeline ", "wakeline-mpi "].into_iter().flat_map(|name| line.match_indices(name));
    let (at, _) = starts.filter(|&(at, _)| at == 0 || line[..at].ends_with([' ', '('])).min()?;
    let words = words(&line[at..]);
    (words.len() > 1).then(|| arguments(words.into_iter().map(OsString::from).collect()))
}

fn check_whole(line: &str) -> Result<bool, String> {
    let Some(call) = call(line) else { return Ok(false) };
    match definition().try_get_matches_from(call) {
        Err(error)
            if !matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) =>
        {
            Err(format!("`{line}`: {error}"))
        }
        _ => Ok(true),
    }
}

/// Within a sentence, arguments may be missing or be placeholders, so only the names count.
fn check_names(line: &str) -> Result<bool, String> {
    let Some(call) = call(line) else { return Ok(false) };
    let (name, mut program) = (call[1].to_string_lossy(), definition());
    if !name.starts_with(char::is_lowercase) {
        return Ok(false);
    }
    program.build();
    let command = program.find_subcommand(&*name).ok_or(format!("`{line}` names no command"))?;
    let own = call[2..].iter().map(|word| word.to_string_lossy()).take_while(|word| word != "--");
    for word in own {
        let Some(long) = word.strip_prefix("--").and_then(|flag| flag.split('=').next()) else {
            continue;
        };
        if super::options::option(command, long).is_none() {
            return Err(format!("`{line}`: {name} has no --{long}"));
        }
    }
    Ok(true)
}

#[track_caller]
fn assert_all_pass(outcomes: Vec<Result<bool, String>>, at_least: usize) {
    let faults: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.clone().err()).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(outcomes.iter().filter(|outcome| **outcome == Ok(true)).count() >= at_least);
}

#[test]
fn the_command_lines_of_the_manual_parse() {
    let mut outcomes = Vec::new();
    for page in crate::manual::pages() {
        let text = std::fs::read_to_string(&page).unwrap().replace("\\\n", " ");
        let mut block = None;
        for line in text.lines() {
            match (line.trim_start().strip_prefix("```"), block) {
                (Some(language), None) => block = Some(language),
                (Some(_), Some(_)) => block = None,
                (_, Some("sh" | "bash")) if !line.starts_with('#') => {
                    outcomes.push(check_whole(line))
                }
                (_, Some("console")) => outcomes.extend(line.strip_prefix("$ ").map(check_whole)),
                (_, None) => outcomes.extend(line.split('`').skip(1).step_by(2).map(check_names)),
                _ => {}
            }
        }
    }
    assert_all_pass(outcomes, 100);
}

#[test]
fn the_examples_in_the_help_parse() {
    let (program, mut outcomes) = (definition(), Vec::new());
    for command in program.get_subcommands().chain([&program]) {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        // An explanation may follow, after two spaces.
        let lines = help.lines().filter_map(|line| line.strip_prefix("  ")?.split("  ").next());
        let own: Vec<_> = lines.map(check_whole).collect();
        assert!(own.iter().any(|it| *it != Ok(false)), "{} has no example", command.get_name());
        outcomes.extend(own);
    }
    assert_all_pass(outcomes, 50);
}

#[test]
fn a_wrong_line_is_found() {
    assert!(check_whole("srun wakeline stats --by planet a/ | less").is_err());
    assert!(check_whole("x=\"$(wakeline convert reports/)\"").is_err());
    assert!(check_names("wakeline stats --bye rank").is_err());
    assert!(check_names("wakeline statistics").is_err());
}
