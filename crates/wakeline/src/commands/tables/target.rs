//! Where a table goes: standard output, a file or a command.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use wakeline_analysis::Request;
use wakeline_engine::output::{self, Output};
use wakeline_formats::recognise::{is_named_as_trace, without_compression};
use wakeline_model::{Error, Result, Stop};
use wakeline_render::{Format, Medium};

use super::Args;
use crate::console;

pub enum Target {
    Console,
    File(Output),
    /// It is started when its table is ready.
    Command(Vec<OsString>, Option<Child>),
}

/// One format and one target for each request. A short list repeats its last item.
pub fn open_all(requests: &[Request], args: &Args) -> Result<Vec<(Format, Target)>> {
    fn nth<T>(list: &[T], index: usize) -> Option<&T> {
        list.get(index).or(list.last())
    }
    args.format
        .iter()
        .filter(|text| *text != ".")
        .try_for_each(|text| Format::parse(text).map(drop))?;
    let mut all = Vec::<(Format, Target)>::new();
    for (index, request) in requests.iter().enumerate() {
        let output = nth(&args.output, index).map_or("-".as_ref(), OsString::as_os_str);
        let format = nth(&args.format, index).map(String::as_str).filter(|text| *text != ".");
        let mut format =
            Format::parse(format.unwrap_or(if output == "-" { "column" } else { "csv" }))?;
        format.title.get_or_insert_with(|| request.definition.title.into());
        let target = match output.as_bytes() {
            b"-" => Target::Console,
            b"" => {
                return Err(Error::usage(
                    "an output is empty",
                    "write -, ., a base name or @COMMAND",
                ));
            }
            [b'@', line @ ..] => command(line)?,
            _ => {
                let path = file_name(output, request, &format, args);
                if all
                    .iter()
                    .any(|(_, target)| matches!(target, Target::File(file) if file.path() == path))
                {
                    return Err(Error::usage(
                        format!("two tables would go to {path:?}"),
                        "ask for each once",
                    ));
                }
                Target::File(Output::create(&path, true)?)
            }
        };
        all.push((format, target));
    }
    Ok(all)
}

/// Gives all files their names. One that is there with the same bytes is no obstacle, because
/// nsys2prv asks for the same file on every run, without `--force-overwrite`.
pub fn commit(targets: Vec<(Format, Target)>, may_replace: bool, stop: &Stop) -> Result<()> {
    let file = |(_, target)| if let Target::File(file) = target { Some(file) } else { None };
    let files: Vec<_> = targets.into_iter().filter_map(file).collect();
    if let Some(file) = files.iter().find(|file| !may_replace && file.would_change_a_file()) {
        let remedy = "pass --force-overwrite=true to replace it, or choose another name";
        return Err(Error::request(format!("{:?} already exists", file.path()), remedy));
    }
    output::commit(files, stop)
}

fn command(line: &[u8]) -> Result<Target> {
    let words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let words: Vec<_> = words.map(|word| OsStr::from_bytes(word).into()).collect();
    if words.is_empty() {
        return Err(Error::usage(
            "the output @ names no command",
            "write one after it, as in '@grep gemm'",
        ));
    }
    Ok(Target::Command(words, None))
}

fn file_name(base: &OsStr, request: &Request, format: &Format, args: &Args) -> PathBuf {
    let mut name: OsString = match (base == ".", &args.inputs[..]) {
        (false, _) => base.into(),
        (true, [input]) if input.is_file() && is_named_as_trace(input) => {
            without_compression(input).with_extension("").into()
        }
        (true, [input]) if input.is_file() => input.with_extension("").into(),
        (true, [input]) if input.is_dir() && input.file_name().is_some() => {
            input.components().as_path().into()
        }
        (true, _) => "job".into(),
    };
    let filter =
        args.filter_nvtx.as_ref().map_or(String::new(), |filter| format!("_nvtx={filter}"));
    name.push(
        format!("_{}{filter}.{}", request.text.replace(':', "_"), format.extension)
            .replace('/', "-"),
    );
    name.into()
}

impl Target {
    pub fn medium(&self) -> Medium {
        match self {
            Target::Console if console::is_terminal() => {
                Medium::Terminal { width: console::width() }
            }
            Target::Console => Medium::Pipe,
            _ => Medium::File,
        }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Target::File(file) = self { Some(file.path()) } else { None }
    }

    pub fn write(&mut self, text: &str) -> Result<()> {
        match self {
            Target::Console => console::write(text),
            Target::File(file) => file.write(text.as_bytes()),
            Target::Command(words, child) => {
                let failed = |source: io::Error| match source.kind() {
                    io::ErrorKind::BrokenPipe => Error::ReaderLeft,
                    _ => Error::Io {
                        action: "run",
                        path: words[0].clone().into(),
                        source,
                        remedy: "check the command after @",
                    },
                };
                if child.is_none() {
                    *child = Some(
                        Command::new(&words[0])
                            .args(&words[1..])
                            .stdin(Stdio::piped())
                            .spawn()
                            .map_err(failed)?,
                    );
                }
                let input = child
                    .as_mut()
                    .and_then(|child| child.stdin.as_mut())
                    .expect("it was started with a pipe");
                input.write_all(text.as_bytes()).map_err(failed)
            }
        }
    }

    /// Waits for a command. A file is given its name later, with the others.
    pub fn close(&mut self) -> Result<()> {
        let Target::Command(words, Some(child)) = self else { return Ok(()) };
        match child.wait() {
            Ok(status) if status.success() => Ok(()),
            outcome => {
                let how =
                    outcome.map_or_else(|error| error.to_string(), |status| status.to_string());
                Err(Error::request(
                    format!("the command {:?} failed ({how})", words[0]),
                    "check the command after @",
                ))
            }
        }
    }
}
