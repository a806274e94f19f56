//! What a recording says about its run, its processes and its losses.

use std::collections::BTreeMap;
use std::path::Path;

use wakeline_model::{
    ClockReading, Collector, Communicator, Description, Diagnostic, Gpu, JOB_VARIABLES, KindSet,
    Loss, RANK_VARIABLES, Result, Severity,
};
use wakeline_wire::events::{Event, Payload};
use wakeline_wire::{DEFINITIONS, EVENTS, GPU_SAMPLES, Kind, Part};

use super::{TIMES, devices, events, explain};

/// Properties that are shown as they are.
const FACTS: [&str; 6] = [
    "CPU model",
    "CPU architecture",
    "OS kernel",
    "CUDA version of the driver",
    "CUPTI version",
    "MPI library",
];

#[derive(Default)]
pub struct Definitions {
    pub about: Description,
    /// Subtracted from every time.
    pub origin: i64,
    /// Those that its events may be.
    pub kinds: KindSet,
    /// By domain and number, then by pid.
    categories: BTreeMap<(Vec<u8>, i64), BTreeMap<u32, Vec<u8>>>,
    /// By pid and tid, with whether the program chose it for the trace.
    thread_names: BTreeMap<(u32, u32), (bool, String)>,
    losses: BTreeMap<String, i64>,
    /// Each with the pid of its rank.
    communicators: Vec<(u32, Communicator)>,
    stage: Option<String>,
    has_ended: bool,
    has_capture_range: bool,
    count: u64,
}

impl Definitions {
    pub fn read(part: &Part, name: &Path, warnings: &mut Vec<String>) -> Result<Self> {
        let mut all = Self::default();
        let has_samples = devices::add_sampled(part, name, &mut all.about, warnings)?;
        for chunk in part.chunks.iter().filter(|chunk| chunk.header.kind == DEFINITIONS) {
            let plain =
                part.payload(chunk).map_err(|error| explain(name, error))?.unwrap_or_default();
            let before = all.count;
            Payload::parse(&plain)
                .and_then(|payload| payload.each(false, |event| all.add(event, &payload.texts)));
            let unread = u64::from(chunk.header.records).saturating_sub(all.count - before);
            all.lose(Loss::UnreadableEvents.key().into(), unread as i64);
        }
        let has_events = part.chunks.iter().any(|chunk| chunk.header.kind == EVENTS);
        if has_events && (part.damage.places > 0 || all.kinds == KindSet::NONE) {
            all.kinds = Kind::ALL
                .iter()
                .fold(KindSet::NONE, |all, &kind| all.union(events::kinds_of(kind)));
        }

        let times = |with_definitions: bool| {
            let chunks = part
                .chunks
                .iter()
                .filter(move |chunk| with_definitions || chunk.header.kind != DEFINITIONS);
            let known = chunks.filter(|chunk| (GPU_SAMPLES..=EVENTS).contains(&chunk.header.kind));
            known
                .flat_map(|chunk| [chunk.header.earliest_unix_ns, chunk.header.latest_unix_ns])
                .filter(|time| TIMES.contains(time))
        };
        let start = times(!all.has_capture_range).min().or_else(|| times(true).min());
        let Some(start) = start.filter(|_| has_samples || has_events || all.count > 0) else {
            return Err(explain(name, wakeline_wire::Error::no_samples(name)));
        };
        all.origin = start;
        all.about.path = name.into();
        (all.about.start_utc_ns, all.about.duration_ns) =
            (Some(start), times(false).max().map(|end| end - start));
        for (pid, mut communicator) in std::mem::take(&mut all.communicators) {
            let Some(&rank) = all.about.mpi_ranks.get(&pid) else { continue };
            (communicator.rank, communicator.created) =
                (rank, communicator.created.saturating_sub(start));
            all.about.communicators.push(communicator);
        }
        let (about, length) = (&mut all.about, times(false).max().map_or(0, |end| end - start));
        about.open_until.values_mut().for_each(|until| *until = (*until - start).min(length));
        for &pid in about.process_names.keys().filter(|_| !all.has_ended) {
            about.open_until.entry(pid).or_insert(length);
        }
        all.keep_workers_with_their_rank();
        for reading in &mut all.about.clock_readings {
            (reading.start, reading.end) = (reading.start - start, reading.end - start);
        }
        if all.count > 0 || has_events {
            all.about.profiler = Some("wakeline");
            warnings.extend((!all.has_ended).then(|| match &all.stage {
                Some(stage) => format!("has no end: its recorder is still running or was killed; the rest is in {stage:?} on its host"),
                None => "has no end: its recorder is still running or was killed, which loses up to a second".into(),
            }));
        }
        Ok(all)
    }

    /// Processes that use a GPU or MPI may each be a rank. Without those, the launcher knows best.
    fn keep_workers_with_their_rank(&mut self) {
        let about = &mut self.about;
        let may_be_ranks = self.kinds.meets(KindSet::GPU_WORK.with(wakeline_model::Kind::Mpi));
        if let Some(&rank) = about
            .rank_variables
            .first()
            .filter(|_| !may_be_ranks && about.launched_ranks.is_empty())
        {
            about.launched_ranks.extend(about.process_names.keys().map(|&pid| (pid, rank)));
        }
    }

    pub fn is_of_program(&self) -> bool {
        self.about.profiler.is_some()
    }

    fn lose(&mut self, key: String, count: i64) {
        let total = self.losses.entry(key).or_default();
        *total = total.saturating_add(count);
    }

    fn add(&mut self, event: &Event<'_, u32>, texts: &[&[u8]]) {
        self.count += 1;
        let bytes = |id: u32| texts[id as usize];
        let string = |id| String::from_utf8_lossy(bytes(id)).into_owned();
        let text = |index| event.text(index).map(string).filter(|text| !text.is_empty());
        let small = |index| event.integer(index).and_then(|number| u32::try_from(number).ok());
        let (about, pid, name) = (&mut self.about, event.pid, string(event.name));
        match Kind::of(event.kind) {
            Some(Kind::Property) => self.property(&name, text(0).unwrap_or_default()),
            Some(Kind::Process) => {
                about.process_names.insert(pid, name);
                let start = about.process_starts.entry(pid).or_insert(event.start);
                *start = event.start.min(*start);
                let variable =
                    RANK_VARIABLES.into_iter().find(|known| text(1).as_deref() == Some(known));
                about.launched_ranks.extend(variable.zip(small(2)).map(|rank| (pid, rank)));
            }
            Some(Kind::ThreadName) => {
                let known =
                    self.thread_names.entry((pid, small(1).unwrap_or(event.tid))).or_default();
                let is_chosen = small(0) == Some(1);
                if is_chosen || !known.0 {
                    *known = (is_chosen, name);
                }
            }
            Some(Kind::CategoryName) => {
                let key = (
                    event.text(0).map(bytes).unwrap_or_default().into(),
                    event.integer(1).unwrap_or(0),
                );
                self.categories.entry(key).or_default().insert(pid, name.into());
            }
            Some(Kind::Gpu) => {
                let name = Some(name).filter(|name| !name.is_empty());
                devices::add_used(
                    about,
                    pid,
                    Gpu { id: small(0).unwrap_or(0), name, uuid: text(1), bus: text(2) },
                );
            }
            Some(Kind::MpiRank) => {
                about.mpi_ranks.extend(small(0).map(|rank| (pid, rank)));
                about.world_size = small(1).or(about.world_size);
            }
            Some(Kind::Communicator) => self.communicators.extend(event.integer(0).map(|handle| {
                let members = text(5).unwrap_or_default();
                let members = members.split(',').filter_map(|member| member.parse().ok()).collect();
                let identity = event.integer(3).map(|root| (root, event.integer(4).unwrap_or(0)));
                (
                    pid,
                    Communicator {
                        rank: 0,
                        created: event.start,
                        handle,
                        local_rank: small(1),
                        size: small(2),
                        identity,
                        members,
                    },
                )
            })),
            Some(Kind::ClockReading)
                if [event.start, event.end].iter().all(|time| TIMES.contains(time)) =>
            {
                let (is_answer, start, end) = (small(2) == Some(1), event.start, event.end);
                let reading = |key| ClockReading { key, is_answer, start, end };
                about.clock_readings.extend(small(0).zip(small(1)).map(reading));
            }
            Some(Kind::Message) => {
                let severity =
                    if small(0) == Some(1) { Severity::Error } else { Severity::Warning };
                about.diagnostics.push(Diagnostic { severity, text: name, pid: None });
            }
            Some(Kind::Loss) => self.lose(name, event.integer(0).unwrap_or(0)),
            Some(Kind::Holds) => {
                let kind = small(0).and_then(|number| Kind::of(number.try_into().ok()?));
                self.kinds = self.kinds.union(kind.map_or(KindSet::NONE, events::kinds_of));
            }
            Some(Kind::OpenUntil) if TIMES.contains(&event.end) => {
                let until = about.open_until.entry(pid).or_default();
                *until = event.end.max(*until);
            }
            Some(Kind::Capture) => self.has_capture_range = true,
            _ => self.lose(Loss::UnreadableEvents.key().into(), 1),
        }
    }

    fn property(&mut self, key: &str, value: String) {
        let about = &mut self.about;
        let among = |names: &[&'static str]| names.iter().copied().find(|&name| name == key);
        match key {
            "host" => about.host = Some(value).filter(|host| !host.is_empty()),
            "version" => about.exporter_version = Some(format!("wakeline {value}")),
            "ranks" => about.world_size = value.parse().ok(),
            "stage" => self.stage = Some(value),
            "ended" => self.has_ended = true,
            _ => {
                about.rank_variables.extend(among(&RANK_VARIABLES).zip(value.parse().ok()));
                about.job_variables.extend(among(&JOB_VARIABLES).map(|name| (name, value.clone())));
                about.facts.extend(among(&FACTS).map(|label| (label, value)));
            }
        }
    }

    /// A child has the names that its parent gave before `fork`.
    pub fn category(&self, pid: u32, domain: &[u8], number: i64) -> Option<&[u8]> {
        let by_pid = self.categories.get(&(domain.into(), number))?;
        by_pid.get(&pid).or_else(|| by_pid.values().next()).map(Vec::as_slice)
    }

    pub fn hand_over(&self, out: &mut Collector<'_>) {
        for (key, &count) in &self.losses {
            let known = Loss::ALL.iter().copied().find(|loss| loss.key() == key);
            out.tally.add(known.unwrap_or(Loss::UnreadableEvents), count.clamp(0, 1 << 48) as u64);
        }
        for (&(pid, tid), (_, name)) in &self.thread_names {
            let (process, name) = (out.process(pid), out.name(name.as_bytes()));
            out.catalog().name_thread(process, tid, None, name);
        }
    }
}
