//! Finds a run's index in the cache, or makes it.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use wakeline_engine::Context;
use wakeline_engine::cache::{Cache, Entry, Shelf};
use wakeline_engine::inputs::Inputs;
use wakeline_model::{Error, Result};

use crate::app::{App, Subject};
use crate::build::{Recipe, build};
use crate::index::Index;
use crate::index::store::Store;

/// A run's inputs. With a cached index they are not opened until a panel needs them.
pub struct Source<'a> {
    app: &'a App,
    pub subject: &'a Subject,
    pub context: &'a Context,
    files: Vec<PathBuf>,
    state: Vec<u8>,
    inputs: Option<Inputs>,
    entry: Option<Entry>,
}

/// What changes when a file does. A folder stands for the files in it.
fn stamp(path: &Path, depth: usize, state: &mut Vec<u8>) {
    let facts = path.metadata().map_or([0; 6], |it| {
        [it.ino() as i64, it.len() as i64, it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()]
    });
    state.extend(path.as_os_str().as_bytes());
    state.extend(bytemuck::bytes_of(&facts));
    let inside = (depth > 0).then(|| fs::read_dir(path).ok()).flatten().into_iter().flatten();
    let mut inside: Vec<_> = inside.flatten().map(|entry| entry.path()).collect();
    inside.sort();
    inside.iter().for_each(|path| stamp(path, depth - 1, state));
}

fn state_of(files: &[PathBuf]) -> Vec<u8> {
    let mut state = Vec::new();
    for file in files {
        stamp(file, 2, &mut state);
        // SQLite keeps its latest changes beside the file.
        let log = PathBuf::from_iter([[file.as_os_str(), "-wal".as_ref()].join("".as_ref())]);
        state.extend(log.metadata().map_or(0, |about| about.len()).to_le_bytes());
    }
    state
}

impl<'a> Source<'a> {
    pub fn new(app: &'a App, subject: &'a Subject, context: &'a Context) -> Result<Self> {
        let files = Inputs::files(context, &subject.paths, &app.settings.inputs)?;
        Ok(Self {
            app,
            subject,
            context,
            state: state_of(&files),
            files,
            inputs: None,
            entry: None,
        })
    }

    pub fn inputs(&mut self) -> Result<Inputs> {
        if self.inputs.is_none() {
            let opened =
                Inputs::open(self.context, &self.subject.paths, &self.app.settings.inputs)?;
            self.inputs = Some(opened);
        }
        self.inputs.as_mut().expect("they were just opened").again()
    }

    /// So that a panel never shows other data than the timeline.
    pub fn unchanged_inputs(&mut self) -> Result<Inputs> {
        let files = Inputs::files(self.context, &self.subject.paths, &self.app.settings.inputs)?;
        if state_of(&files) != self.state {
            let cause =
                format!("the files of {:?} have changed since they were read", self.subject.name);
            return Err(Error::request(cause, "start `wakeline view` again"));
        }
        self.inputs()
    }

    fn entry(&self, cache: &Cache) -> Entry {
        let mut place = Vec::new();
        for file in &self.files {
            place.extend(std::path::absolute(file).unwrap_or_default().as_os_str().as_bytes());
            place.push(0);
        }
        let settings = &self.app.settings;
        let choices = format!("{:?} {}", settings.study.alignment, settings.inputs.skip_bad);
        let mut state =
            [&self.state, choices.as_bytes(), env!("CARGO_PKG_VERSION").as_bytes()].concat();
        // Another build may read the same files differently, or lay its index out differently.
        let program = std::env::current_exe().and_then(fs::metadata);
        state.extend(
            program.iter().flat_map(|it| [it.len() as i64, it.mtime()]).flat_map(i64::to_le_bytes),
        );
        cache.entry_of(&place, &state)
    }

    fn build(&mut self, store: Store) -> Result<Index> {
        let App { settings, preview, .. } = self.app;
        let recipe =
            Recipe { alignment: settings.study.alignment, describe: settings.describe, preview };
        build(self.context, self.inputs()?, store, &recipe)
    }

    /// Gives the index, whether it was in the cache, and why it could not be put there.
    pub fn load(&mut self) -> Result<(Index, bool, Option<String>)> {
        let options = &self.app.settings.inputs;
        let wanted = self.app.settings.keeps_index;
        let warning = match wanted.then(|| Cache::open(options.cache.as_deref(), Shelf::INDEXES)) {
            None => None,
            Some(Err(warning)) => Some(warning),
            Some(Ok(cache)) => match self.load_through(&cache) {
                Ok((index, was_cached)) => return Ok((index, was_cached, None)),
                Err(Error::Io { source, path, .. }) if path.starts_with(cache.folder()) => {
                    // What was said of the inputs went with the attempt.
                    self.inputs = None;
                    Some(format!("the index cannot be kept in {:?}: {source}", cache.folder()))
                }
                Err(error) => return Err(error),
            },
        };
        let folder = self.context.scratch();
        let file = tempfile::tempfile_in(folder).map_err(|error| Error::scratch(folder, error))?;
        Ok((self.build(Store::new(file, folder.into()))?, false, warning))
    }

    fn load_through(&mut self, cache: &Cache) -> Result<(Index, bool)> {
        let entry = self.entry(cache);
        let store = |file| Store::new(file, entry.path().into());
        let is_usable = !self.app.settings.inputs.force_export && entry.mark_used();
        let cached = is_usable.then(|| File::open(entry.path()).ok()).flatten();
        let loaded = match cached.and_then(|file| Index::open(store(file))) {
            Some(index) => (index, true),
            None => {
                let index = entry.fill(|path| {
                    let file =
                        File::create_new(path).map_err(|error| Error::scratch(path, error))?;
                    self.build(store(file))
                })?;
                cache.trim();
                (index, false)
            }
        };
        self.entry = Some(entry);
        Ok(loaded)
    }

    /// Where the index is in the cache.
    pub fn index_path(&self) -> Option<&Path> {
        self.entry.as_ref().map(Entry::path)
    }

    pub fn discard_index(&self) {
        self.entry.iter().for_each(Entry::discard);
    }
}
