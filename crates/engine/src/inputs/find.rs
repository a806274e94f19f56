//! Expands folders and globs, and picks one file for each report.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wakeline_formats::recognise::{Compression, Content, is_named_as_trace, without_compression};
use wakeline_formats::streamed::Streamed;
use wakeline_formats::{otf2, paraver, rocm, store, unpack};
use wakeline_model::text::natural_order;
use wakeline_model::{Error, Result};

use super::exporter::Exporter;

/// How far below a folder that holds no trace itself we look.
const MAX_DEPTH: usize = 4;

#[derive(Serialize, Deserialize)]
pub struct Found {
    #[serde(with = "wakeline_model::portable::path")]
    pub path: PathBuf,
    /// Of what is inside, if it is compressed.
    pub content: Content,
    pub compression: Option<Compression>,
    /// The other CSV files of its process.
    pub parts: Vec<Found>,
}

impl Found {
    pub fn len(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |about| about.len())
            + self.parts.iter().map(Found::len).sum::<u64>()
    }

    fn is_streamed(&self) -> bool {
        matches!(self.content, Content::Streamed(format) if format != Streamed::OtherJson)
    }
}

/// The files to open, in natural order, and every file that was considered.
pub fn find(
    typed: &[PathBuf],
    exporter: &Exporter,
    warnings: &mut Vec<String>,
) -> (Vec<Result<Found>>, Vec<PathBuf>) {
    let (mut files, mut outcomes) = (Vec::new(), Vec::new());
    for outcome in typed.iter().flat_map(|path| expand(path)) {
        outcome.map_or_else(|error| outcomes.push(Err(error)), |file| files.push(file));
    }
    let mut paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
    let traces = files.iter().filter(|file| file.content == Content::Paraver);
    let beside = |file: &Found| {
        // nsys2prv 0.6 adds the `.pmf`.
        let [pcf, row] = paraver::label_files(&file.path);
        [row.with_extension("pmf"), pcf, row]
    };
    let mut labels: Vec<_> = traces.flat_map(beside).collect();
    let anchors = files.iter().filter(|file| file.content == Content::Otf2);
    labels.extend(anchors.flat_map(|file| otf2::parts(&file.path)));
    let stores = files.iter().filter(|file| file.content == Content::Store);
    labels.extend(stores.flat_map(|folder| store::parts(&folder.path)));
    files.retain(|file| file.content.is_whole_run() || !labels.contains(&file.path));
    paths.extend(labels);

    let (mut seen, mut groups) = (BTreeSet::new(), BTreeMap::<_, Vec<Found>>::new());
    for file in files {
        let place = in_real_folder(&file.path);
        if !seen.insert(place.canonicalize().unwrap_or_else(|_| place.clone())) {
            warnings.push(format!("{:?} was given twice, and is used once", file.path));
        } else if file.is_streamed() {
            let is_rocm =
                matches!(file.content, Content::Streamed(Streamed::RocmCsv | Streamed::RocmJson));
            let process = rocm::process_of(&place).filter(|_| is_rocm);
            paths.extend(process.clone().filter(|agents| agents.is_file()));
            groups
                .entry((process.unwrap_or_else(|| without_compression(&place)), false))
                .or_default()
                .push(file);
        } else if is_named_as_trace(&place) {
            groups
                .entry((without_compression(&place).with_extension(""), true))
                .or_default()
                .push(file);
        } else {
            groups.entry((place, false)).or_default().push(file);
        }
    }
    let mut chosen: Vec<_> =
        groups.into_values().map(|group| choose(group, exporter, warnings)).collect();
    // Counting slows kernels down, so it is done in a run of its own.
    let is_counting = |file: &Found| file.parts.is_empty() && rocm::is_of_counters(&file.path);
    if !chosen.iter().all(is_counting) {
        let cause = "has the counters of another run, and is left out; give it alone";
        let others = chosen.extract_if(.., |file| is_counting(file));
        warnings.extend(others.map(|file| format!("{:?} {cause}", file.path)));
    }
    chosen.sort_by(|a, b| by_name(&a.path, &b.path));
    paths.extend(chosen.iter().map(|file| file.path.clone()));
    outcomes.extend(chosen.into_iter().map(usable));
    (outcomes, paths)
}

/// A Paraver trace, an OTF2 trace or a store is a whole run already, with its own ranks and its own clock.
pub fn check_is_one_run(found: &[Found]) -> Result<()> {
    let Some(trace) = found.iter().find(|file| file.content.is_whole_run()) else {
        return Ok(());
    };
    let format = match trace.content {
        Content::Otf2 => "an OTF2 trace",
        Content::Store => "a store",
        _ => "a Paraver trace",
    };
    let Some(other) = found.iter().find(|file| file.path != trace.path) else { return Ok(()) };
    let (trace, other) = (&trace.path, &other.path);
    Err(Error::request(
        format!("{trace:?} and {other:?} are separate runs: {format} holds a whole job"),
        "name one of them, or compare runs with `wakeline efficiency --scaling` or `wakeline diff`",
    ))
}

fn by_name(a: &Path, b: &Path) -> std::cmp::Ordering {
    natural_order(a.as_os_str().as_bytes(), b.as_os_str().as_bytes())
}

fn in_real_folder(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let folder = absolute.parent().and_then(|folder| folder.canonicalize().ok());
    folder.zip(path.file_name()).map_or(absolute, |(folder, name)| folder.join(name))
}

fn expand(path: &Path) -> Vec<Result<Found>> {
    let pattern = path.to_str().filter(|text| text.contains(['*', '?', '[']));
    let Some(pattern) = pattern.filter(|_| path.symlink_metadata().is_err()) else {
        return named(path);
    };
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..Default::default() };
    let matches = glob::glob_with(pattern, options).into_iter().flatten();
    let found: Vec<_> = matches
        .flat_map(|outcome| match outcome {
            Ok(path) => named(&path),
            Err(error) => vec![Err(Error::unreadable(error.path(), error.error()))],
        })
        .collect();
    if found.is_empty() {
        return vec![Err(Error::input(path, "matches no file", "check the pattern"))];
    }
    found
}

fn named(path: &Path) -> Vec<Result<Found>> {
    // `record -o run` writes `run.wakeline`.
    let recording = path.with_added_extension("wakeline");
    if path.symlink_metadata().is_err() && recording.is_dir() {
        let remedy = format!("the recording of that name is {recording:?}");
        return vec![Err(Error::input(path, "does not exist", remedy))];
    }
    if !path.is_dir() {
        return vec![identify(path)];
    }
    if let Some(anchor) = anchor_of(path) {
        return vec![Ok(anchor)];
    }
    let mut found: Vec<_> = in_folder(path, 0).into_iter().map(|(_, found)| found).collect();
    if found.is_empty() && !store::parts(path).is_empty() {
        let cause = format!("holds Parquet files, but not the {} of a store", store::MANIFEST);
        found.push(Err(Error::input(path, cause, "copy the whole store again")));
    } else if found.is_empty() {
        let remedy = "give a folder with .nsys-rep, .qdrep, .sqlite, .json, .prv or .otf2 files, or a recording";
        found.push(Err(Error::input(path, "holds no reports or exports", remedy)));
    }
    found
}

/// The OTF2 archive whose events lie in this folder.
fn anchor_of(folder: &Path) -> Option<Found> {
    let mut name = folder.file_name()?.to_owned();
    name.push(".otf2");
    let anchor = identify(&folder.with_file_name(name)).ok();
    anchor.filter(|anchor| anchor.content == Content::Otf2)
}

/// Passes over logs and other files that neither are traces nor are named as one. Each file
/// comes with whether it is a whole run.
fn in_folder(folder: &Path, depth: usize) -> Vec<(bool, Result<Found>)> {
    let listed = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let mut entries = match listed {
        Ok(entries) => entries,
        Err(error) => return vec![(false, Err(Error::unreadable(folder, &error)))],
    };
    entries.retain(|entry| !entry.file_name().as_bytes().starts_with(b"."));
    entries.sort_by(|a, b| by_name(&a.path(), &b.path()));
    let (folders, files): (Vec<_>, Vec<_>) =
        entries.iter().partition(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let is_trace = |found: &Found| {
        matches!(found.content, Content::Sqlite | Content::Report | Content::Recording)
            || found.content.is_whole_run()
            || found.is_streamed()
    };
    let (converted, mut found): (Vec<_>, Vec<_>) = (files.into_iter().map(fs::DirEntry::path))
        .map(|path| (identify(&path), path))
        .filter(|(found, path)| is_named_as_trace(path) || found.as_ref().is_ok_and(is_trace))
        .map(|(found, path)| (is_whole(&found, &path), found))
        .partition(|&(is_whole, _)| is_whole);
    // A JSON trace beside reports was made of them, or shows the same ranks once more.
    let is_report = |file: &Found| matches!(file.content, Content::Sqlite | Content::Report);
    if found.iter().any(|(_, file)| file.as_ref().is_ok_and(is_report)) {
        found.retain(|(_, file)| !file.as_ref().is_ok_and(Found::is_streamed));
    }
    if found.is_empty() && depth < MAX_DEPTH {
        let folders = folders.into_iter().filter(|entry| anchor_of(&entry.path()).is_none());
        let below = folders.flat_map(|entry| in_folder(&entry.path(), depth + 1));
        found = below.collect();
    }
    // Beside or above reports, a whole run is most likely what they were converted to.
    if found.iter().any(|&(is_whole, _)| !is_whole) {
        found.retain(|&(is_whole, _)| !is_whole);
    } else if !converted.is_empty() {
        found = converted;
    }
    found
}

fn is_whole(found: &Result<Found>, path: &Path) -> bool {
    let is_named_so =
        without_compression(path).extension().is_some_and(|end| end == "prv" || end == "otf2");
    match found.as_ref().map(|found| found.content) {
        Ok(content) if content.is_whole_run() => true,
        Ok(Content::Sqlite | Content::Report) => false,
        _ => is_named_so,
    }
}

fn identify(path: &Path) -> Result<Found> {
    if !fs::metadata(path).map_err(|error| Error::unreadable(path, &error))?.is_file() {
        let remedy = "give a file; gzip, xz and zstd files can be given as they are";
        return Err(Error::input(path, "is not a regular file", remedy));
    }
    let (content, compression) = match Content::of_file(path)? {
        Content::Compressed(compression) => (unpack::peek(path, compression)?, Some(compression)),
        content => (content, None),
    };
    // A store goes by the name of its folder.
    let folder = || path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(".".as_ref());
    let path = if content == Content::Store { folder() } else { path };
    Ok(Found { path: path.into(), content, compression, parts: Vec::new() })
}

/// Picks among `x.qdstrm`, `x.nsys-rep`, `x.sqlite` and `x.sqlite.xz`, which are one capture.
fn choose(mut group: Vec<Found>, exporter: &Exporter, warnings: &mut Vec<String>) -> Found {
    group.sort_by_key(|file| file.compression.is_some());
    // rocprofv3's JSON tells all that its CSV files do, and the sizes of copies.
    group.sort_by_key(|file| file.content == Content::Streamed(Streamed::RocmCsv));
    let mut take = |content| {
        group.iter().position(|file| file.content == content).map(|index| group.remove(index))
    };
    let (report, given) = (take(Content::Report), take(Content::Sqlite));
    let mut chosen = match (report, given) {
        (Some(report), given) => report_or_export(report, given, exporter, warnings),
        (None, Some(export)) => export,
        (None, None) => group.remove(0),
    };
    for other in group.into_iter().filter(|other| other.content != Content::UnfinishedCapture) {
        if other.content == Content::Streamed(Streamed::RocmCsv) {
            let is_copy = |known: &Found| {
                without_compression(&known.path) == without_compression(&other.path)
            };
            if other.content != chosen.content {
                continue;
            } else if !chosen.parts.iter().chain([&chosen]).any(is_copy) {
                chosen.parts.push(other);
                continue;
            }
        }
        let (other, chosen) = (&other.path, &chosen.path);
        warnings.push(format!("{other:?} is left out as another copy of {chosen:?}"));
    }
    chosen
}

fn report_or_export(
    report: Found,
    given: Option<Found>,
    exporter: &Exporter,
    warnings: &mut Vec<String>,
) -> Found {
    let was_given = given.is_some();
    let beside = || identify(&without_compression(&report.path).with_extension("sqlite")).ok();
    let export = given.or_else(beside).filter(|export| export.content == Content::Sqlite);
    let Some(export) = export.filter(|_| !exporter.is_forced()) else { return report };
    let modified = |file: &Found| fs::metadata(&file.path).and_then(|file| file.modified()).ok();
    if modified(&export) >= modified(&report) {
        return export;
    }
    if was_given && !exporter.is_available() {
        let (old, new) = (&export.path, &report.path);
        warnings.push(format!("{old:?} is older than {new:?}, but is used: there is no nsys"));
        return export;
    }
    report
}

fn usable(file: Found) -> Result<Found> {
    let (cause, remedy) = match file.content {
        Content::Sqlite | Content::Report | Content::Paraver => return Ok(file),
        Content::Recording | Content::Store => return Ok(file),
        Content::Parquet => ("is a single Parquet file", "give the folder of a whole store"),
        Content::Otf2 if file.compression.is_none() => return Ok(file),
        Content::Otf2 => ("is a compressed OTF2 anchor", "unpack the whole archive"),
        Content::Otf2Part => ("is only a part of an OTF2 archive", "give its .otf2 file"),
        Content::Streamed(_) => return Ok(file),
        Content::Empty => ("is empty", "let the profiler or the copy finish, or profile again"),
        Content::UnfinishedCapture => (
            "is an unfinished capture: the profiler did not turn it into a report",
            "finish it with `nsys import` or QdstrmImporter, or profile that rank again",
        ),
        Content::Compressed(_) => ("is compressed twice", "unpack it once"),
        Content::ParaverLabels => {
            ("holds only the labels of a Paraver trace", "give the .prv or .prv.gz file beside it")
        }
        Content::Unknown => (
            "is not an Nsight Systems report, a SQLite export of one, or a Paraver, OTF2, JSON or rocprofv3 trace",
            "give a .nsys-rep, .qdrep, .sqlite, .json or .prv file, plain or compressed with gzip, xz or zstd, or a .otf2 file",
        ),
    };
    Err(Error::input(&file.path, cause, remedy))
}
