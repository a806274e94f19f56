//! Estimates from a profile how large the trace would be, and which functions to leave out of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use wakeline_model::{Error, Loss, Result};
use wakeline_wire::events::{Event, Payload};
use wakeline_wire::{DEFINITIONS, EVENTS, Kind, PART_EXTENSION, Part};

use crate::functions::demangled;
use crate::functions::filter::{Filter, excluding};

#[derive(Clone, Copy, Default)]
pub struct Weight {
    pub visits: u64,
    pub bytes: u64,
    pub inclusive_ns: u64,
}

impl Weight {
    fn add(&mut self, more: Self) {
        self.visits = self.visits.saturating_add(more.visits);
        self.bytes = self.bytes.saturating_add(more.bytes);
        self.inclusive_ns = self.inclusive_ns.saturating_add(more.inclusive_ns);
    }

    pub fn of<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        all.into_iter().fold(Self::default(), |mut sum, &more| (sum.add(more), sum).1)
    }

    pub fn mean_ns(self) -> u64 {
        self.inclusive_ns / self.visits.max(1)
    }
}

#[derive(Default)]
pub struct Score {
    /// By the name of their kind.
    pub kinds: BTreeMap<&'static str, Weight>,
    /// By symbol.
    functions: BTreeMap<String, Weight>,
    pub files: Vec<PathBuf>,
    pub largest_file_bytes: u64,
    pub throttled_calls: u64,
    pub warnings: Vec<String>,
}

pub struct Function<'a> {
    pub symbol: &'a str,
    pub name: String,
    pub weight: Weight,
}

fn kind_name(kind: Option<Kind>) -> &'static str {
    match kind {
        Some(Kind::Function) => "functions",
        Some(Kind::Range | Kind::FreeRange | Kind::Mark) => "ranges",
        Some(Kind::OsCall | Kind::FileAccess | Kind::Wakeup) => "os",
        Some(Kind::Mpi) => "mpi",
        Some(Kind::OpenMp) => "openmp",
        Some(Kind::CudaCall | Kind::Cublas | Kind::Cudnn | Kind::OpenAcc | Kind::Sync) => {
            "gpu_calls"
        }
        Some(Kind::Kernel | Kind::Copy | Kind::Memset | Kind::Graph) => "gpu_work",
        _ => "other",
    }
}

fn files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(path) else { return vec![path.into()] };
    let paths = entries.flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|end| end == PART_EXTENSION)).collect()
}

impl Score {
    pub fn read(path: &Path) -> Result<Self> {
        let mut score = Self::default();
        for file in files(path) {
            let explain =
                |error: wakeline_wire::Error| Error::input(&file, error.cause, error.remedy);
            let (part, before) = (Part::open(&file).map_err(explain)?, score.total().bytes);
            score
                .warnings
                .extend(part.damage.warnings().iter().map(|text| format!("{file:?} {text}")));
            for chunk in part
                .chunks
                .iter()
                .filter(|chunk| [EVENTS, DEFINITIONS].contains(&chunk.header.kind))
            {
                let plain = part.payload(chunk).map_err(explain)?.unwrap_or_default();
                let read = Payload::parse(&plain).and_then(|payload| {
                    payload.each(false, |event| score.add(event, &payload.texts))
                });
                read.ok_or_else(|| {
                    Error::input(&file, "has entries that cannot be decoded", "record it again")
                })?;
                if chunk.header.kind == EVENTS && score.kinds.is_empty() {
                    break;
                }
            }
            score.largest_file_bytes = score.largest_file_bytes.max(score.total().bytes - before);
            score.files.push(file);
        }
        match score.kinds.is_empty() {
            true => Err(Error::input(
                path,
                "holds no profile",
                "write `wakeline record --mode profile -- PROGRAM`",
            )),
            false => Ok(score),
        }
    }

    fn add(&mut self, event: &Event<'_, u32>, texts: &[&[u8]]) {
        let (number, name) =
            (|at| event.integer(at).unwrap_or(0).max(0) as u64, texts[event.name as usize]);
        if event.kind == Kind::Loss as u8 && name == Loss::Throttled.key().as_bytes() {
            self.throttled_calls = self.throttled_calls.saturating_add(number(0));
        } else if event.kind == Kind::CallPath as u8 {
            let kind = number(2).try_into().ok().and_then(Kind::of);
            let weight = Weight { visits: number(4), inclusive_ns: number(5), bytes: number(7) };
            self.kinds.entry(kind_name(kind)).or_default().add(weight);
            if kind == Some(Kind::Function) {
                self.functions.entry(String::from_utf8_lossy(name).into()).or_default().add(weight);
            }
        }
    }

    pub fn total(&self) -> Weight {
        Weight::of(self.kinds.values())
    }

    fn chosen(&self, is_chosen: impl Fn(&Function<'_>) -> bool) -> Vec<Function<'_>> {
        let function =
            |(symbol, &weight)| Function { symbol, name: demangled(str::as_bytes(symbol)), weight };
        let all = self.functions.iter().map(|(symbol, weight)| function((symbol.as_str(), weight)));
        let mut chosen: Vec<_> = all.filter(is_chosen).collect();
        chosen.sort_by_key(|function| !function.weight.visits);
        chosen
    }

    /// The most frequent first.
    pub fn short_and_frequent(&self, most_ns: u64, least_visits: u64) -> Vec<Function<'_>> {
        self.chosen(|one| one.weight.mean_ns() < most_ns && one.weight.visits >= least_visits)
    }

    /// A profile knows no source files, so only the rules for names apply.
    pub fn excluded_by(&self, filter: &Filter) -> Vec<Function<'_>> {
        self.chosen(|one| filter.excludes(one.symbol.as_bytes(), &one.name, None))
    }
}

pub fn filter_file(functions: &[Function<'_>]) -> String {
    excluding(functions.iter().map(|Function { symbol, name, weight }| {
        (*symbol, format!("{name}: {} visits of {} ns", weight.visits, weight.mean_ns()))
    }))
}
