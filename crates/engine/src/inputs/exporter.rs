//! Runs the user's own `nsys export` on a report.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::{Pid, Signal, kill_process_group};
use wakeline_formats::recognise::without_compression;
use wakeline_model::text::{one_line, shell_word};
use wakeline_model::{Error, Result};

use super::{Account, InputOptions};
use crate::Context;
use crate::cache::{Cache, Entry, Shelf};

const OPTIONS: [&str; 3] = ["export", "--type=sqlite", "--force-overwrite=true"];
/// Without these, NVTX payloads are left out. Older versions do not know them.
const PAYLOAD_OPTIONS: [&str; 2] = ["--include-blobs=true", "--include-json=true"];

pub struct Exporter<'a> {
    context: &'a Context,
    pub options: &'a InputOptions,
    program: OnceLock<Option<PathBuf>>,
    cache: OnceLock<Result<Cache, String>>,
    exported: AtomicUsize,
    cached: AtomicUsize,
}

impl<'a> Exporter<'a> {
    pub fn new(context: &'a Context, options: &'a InputOptions) -> Self {
        let (program, cache) = (OnceLock::new(), OnceLock::new());
        Self { context, options, program, cache, exported: 0.into(), cached: 0.into() }
    }

    pub fn is_forced(&self) -> bool {
        self.options.force_export
    }

    pub fn is_available(&self) -> bool {
        self.program().is_some()
    }

    fn program(&self) -> Option<&Path> {
        let search = || {
            let home = env::var_os("NSYS_HOME").map(|home| Path::new(&home).join("bin"));
            let path = env::var_os("PATH").unwrap_or_default();
            let folders = home.into_iter().chain(env::split_paths(&path));
            // A link to this program may stand in for `nsys stats`, but it cannot export.
            let own = env::current_exe().ok();
            let can_run = |file: &PathBuf| {
                file.canonicalize().ok() != own
                    && file.is_file()
                    && rustix::fs::access(file, rustix::fs::Access::EXEC_OK).is_ok()
            };
            folders
                .filter(|folder| !folder.as_os_str().is_empty())
                .map(|folder| folder.join("nsys"))
                .find(can_run)
        };
        self.program.get_or_init(|| self.options.nsys.clone().or_else(search)).as_deref()
    }

    fn entry(&self, report: &Path) -> Result<Entry> {
        let lasting = || {
            self.cache.get_or_init(|| Cache::open(self.options.cache.as_deref(), Shelf::EXPORTS))
        };
        match (!self.options.no_cache).then(lasting) {
            Some(Ok(cache)) => cache.entry(report),
            _ => Cache::within(self.context.folder()?, Shelf::EXPORTS).entry(report),
        }
    }

    /// Opens a report's export, from the cache if it is there. `plain` gives the report as an
    /// uncompressed file, with the given extension if it has to make one.
    pub fn export<T>(
        &self,
        report: &Path,
        plain: impl FnOnce(&'static str) -> Result<PathBuf>,
        open: impl Fn(&Path) -> Result<T>,
    ) -> Result<T> {
        let entry = self.entry(report)?;
        if !self.is_forced()
            && entry.mark_used()
            && let Ok(opened) = open(entry.path())
        {
            self.cached.fetch_add(1, Relaxed);
            return Ok(opened);
        }
        let Some(program) = self.program() else { return Err(no_nsys(report)) };
        let is_old = without_compression(report).extension().is_some_and(|name| name == "qdrep");
        let input = plain(if is_old { "qdrep" } else { "nsys-rep" })?;
        entry.fill(|output| {
            self.export_to(program, (report, &input), output)?;
            if self.entry(report)?.path() != entry.path() {
                let remedy = "let the profiler or the copy finish";
                return Err(Error::input(report, "is still being written", remedy));
            }
            Ok(())
        })?;
        self.exported.fetch_add(1, Relaxed);
        open(entry.path()).inspect_err(|_| entry.discard())
    }

    fn export_to(
        &self,
        program: &Path,
        (report, input): (&Path, &Path),
        output: &Path,
    ) -> Result<()> {
        let input =
            std::path::absolute(input).map_err(|error| Error::unreadable(report, &error))?;
        let mut options = PAYLOAD_OPTIONS.to_vec();
        loop {
            let mut target = std::ffi::OsString::from("--output=");
            target.push(output);
            let mut command = Command::new(program);
            let (status, log) =
                self.run(command.args(OPTIONS).args(&options).arg(target).arg(&input))?;
            if status.success() && output.is_file() {
                return Ok(());
            }
            let is_refused = |option: &&str| log.contains(option.trim_end_matches("=true"));
            if let Some(refused) = options.iter().position(is_refused) {
                options.remove(refused);
                continue;
            }
            let mut lines: Vec<_> =
                log.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).collect();
            lines.drain(..lines.len().saturating_sub(5));
            let said: String = lines.iter().map(|line| format!("\n  {}", one_line(line))).collect();
            let outcome =
                if status.success() { "it wrote no file".into() } else { status.to_string() };
            let cause = format!("was not exported by {program:?} ({outcome}){said}");
            let remedy = "check that the report is whole, and that this nsys is as new as the one that wrote it";
            return Err(Error::input(report, cause, remedy));
        }
    }

    /// The exit status, and the end of what it printed.
    fn run(&self, command: &mut Command) -> Result<(ExitStatus, String)> {
        let scratch = |error| Error::scratch(&self.context.scratch, error);
        let mut log = tempfile::tempfile_in(&self.context.scratch).map_err(scratch)?;
        let handle = |log: &File| log.try_clone().map_err(scratch);
        command.stdin(Stdio::null()).stdout(handle(&log)?).stderr(handle(&log)?);
        let program = PathBuf::from(command.get_program());
        let cannot_run = |source| {
            let remedy = "give the nsys program itself with --nsys";
            Error::Io { action: "run", path: program.clone(), source, remedy }
        };
        // In a group of its own, so that stopping it stops its children too.
        let mut child = command.process_group(0).spawn().map_err(cannot_run)?;
        let _group = wakeline_team::janitor::Group::of(&child);
        let status = loop {
            if let Some(status) = child.try_wait().map_err(cannot_run)? {
                break status;
            }
            if let Err(interrupted) = self.context.stop.check() {
                _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
                _ = child.wait();
                return Err(interrupted);
            }
            thread::sleep(Duration::from_millis(5));
        };
        let mut tail = Vec::new();
        let end = log.stream_position().map_err(scratch)?;
        log.seek(std::io::SeekFrom::Start(end.saturating_sub(2048))).map_err(scratch)?;
        log.take(2048).read_to_end(&mut tail).map_err(scratch)?;
        Ok((status, String::from_utf8_lossy(&tail).into_owned()))
    }

    /// Adds up what the exporters of all processes did.
    pub fn finish(self, account: &mut Account, began: Instant) -> Result<()> {
        let (exported, cached) = (self.exported.into_inner(), self.cached.into_inner());
        let cache = self.cache.into_inner().filter(|_| exported > 0).transpose();
        cache.iter().flatten().for_each(Cache::trim);
        let own = (exported, cached, cache.err());
        let (exported, cached, problem) = self.context.team().agree(own, |all, more| {
            *all = (all.0 + more.0, all.1 + more.1, all.2.take().or(more.2));
        })?;
        (account.exported, account.cached) = (exported, cached);
        if exported > 0 {
            account.export_time = began.elapsed();
        }
        account.warnings.extend(problem);
        Ok(())
    }
}

fn no_nsys(report: &Path) -> Error {
    let report_itself = without_compression(report);
    let word = |path: &Path| shell_word(&path.to_string_lossy());
    let mut output = report_itself.with_extension("sqlite");
    if output == report_itself {
        output.set_extension("export.sqlite");
    }
    let command = format!(
        "nsys export --type=sqlite {} --output={} {}",
        PAYLOAD_OPTIONS.join(" "),
        word(&output),
        word(&report_itself)
    );
    let remedy = format!(
        "give its path with --nsys or NSYS_HOME, or export the report where nsys is installed:\n  {command}"
    );
    Error::input(report, "can only be read by nsys, which was not found", remedy)
}
