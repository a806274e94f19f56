//! Reads one rank's dump of PyTorch's flight recorder, in JSON: its latest collectives, and how
//! far each of its process groups has come. `docs/stragglers.md` says what is made of it.

use std::collections::BTreeMap;
use std::path::Path;

use wakeline_model::detail::{Attribute, Value as Reading};
use wakeline_model::{Error, Event, GroupProgress, Kind, Loss, OpenCall, Place, Result};

use crate::json::{Halt, Stream, Value};
use crate::recognise::without_compression;
use crate::staged::{Input, Stage, Staged};

struct Dump {
    stage: Stage,
    /// By name.
    groups: BTreeMap<String, GroupProgress>,
    rank: Option<u32>,
}

pub fn open(input: &Input<'_>, scratch: &Path) -> Result<(Staged, Vec<String>)> {
    let (path, mut stream) = (input.path, Stream::open(input, input.room.piece_bytes)?);
    let stage = Stage::new(path, "flight recorder", scratch)?;
    let mut dump = Dump { stage, groups: BTreeMap::new(), rank: rank_in_name(path) };
    let walked = stream.members(|stream, key| match key {
        b"entries" => stream.items(|stream| stream.value(|entry| dump.entry(entry))),
        b"pg_config" => stream.members(|stream, name| stream.value(|it| dump.config(name, it))),
        b"rank" => stream.value(|rank| dump.rank = rank.word().or(dump.rank)),
        _ => stream.ignore().map(drop),
    });
    let at = stream.offset;
    match (walked, stream.finish()?) {
        (Err(Halt::Error(error)), _) => return Err(error),
        (Ok(()), None) => {}
        // The latest entries are the last, so the rest would accuse this rank of being behind.
        _ => {
            let cause = format!("is cut short or damaged at byte {at}");
            return Err(Error::input(
                path,
                cause,
                "dump it again, or go on without it by --skip-bad",
            ));
        }
    }
    let Dump { mut stage, groups, rank } = dump;
    let Some(rank) = rank else {
        let cause = "is a dump of the flight recorder, but neither it nor its name tells its rank";
        return Err(Error::input(path, cause, "end its name with the rank, as in trace_3.json"));
    };
    let about = &mut stage.description;
    let members = groups.values().flat_map(|group| &group.members);
    about.world_size = members.max().map(|last| last.saturating_add(1));
    about.rank_variables = vec![("the dump's rank", rank)];
    about.exporter_version = about.profiler.map(String::from);
    about.groups = groups.into_values().collect();
    Ok((stage.finish(0, false, input.room)?, Vec::new()))
}

fn rank_in_name(path: &Path) -> Option<u32> {
    let plain = without_compression(path);
    let name = plain.file_name()?.to_str()?.trim_end_matches(".json");
    name.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

impl Dump {
    fn group(&mut self, name: Option<String>) -> &mut GroupProgress {
        let name = name.unwrap_or_default();
        self.groups
            .entry(name.clone())
            .or_insert(GroupProgress { name, ..GroupProgress::default() })
    }

    fn config(&mut self, name: &[u8], config: Value<'_>) {
        let [purpose, ranks] = config.pick(["desc", "ranks"]);
        let group = self.group(Value(name).string());
        // A list inside a string.
        group.members = Value(ranks.bare()).list().iter().filter_map(|rank| rank.word()).collect();
        group.purpose = purpose.string().filter(|purpose| purpose != "undefined");
    }

    fn entry(&mut self, entry: Value<'_>) {
        #[rustfmt::skip]
        let [group, name, sequence, old_sequence, is_p2p, state, retired, created, completed] =
            entry.pick([
                "process_group", "profiling_name", "collective_seq_id", "seq_id", "is_p2p", "state",
                "retired", "time_created_ns", "time_discovered_completed_ns",
            ]);
        let group_name = group.list().first().unwrap_or(&group).string();
        let [created, completed] = [created, completed].map(|it| it.integer().filter(|&ns| ns > 0));
        // gloo notes no state, and retires what is done. NCCL also retires what has timed out.
        let is_done = state.bare() == b"completed"
            || (retired.0 == b"true"
                && state.bare() != b"started"
                && !name.bare().starts_with(b"nccl:"));
        let Some(since_ns) = created else { return self.stage.lose(Loss::Untimed) };
        let sequence = sequence.integer().or(old_sequence.integer()).unwrap_or(0) as u64;
        let (text, input) = (name.string().unwrap_or_default(), input(entry));
        let is_p2p = is_p2p.0 == b"true" || peer(&text).is_some();

        let stage = &mut self.stage;
        let mut attribute = |key: &str, value| Attribute::new(stage.name(key.as_bytes()), value);
        let mut attributes = vec![attribute("Sequence", Reading::Integer(sequence as i64))];
        for (key, text) in
            [("Process group", group_name.as_deref()), ("Input", Some(input.as_str()))]
        {
            let (key, text) =
                (stage.name(key.as_bytes()), text.and_then(|it| stage.argument(it.as_bytes())));
            attributes.extend(text.map(|text| Attribute::new(key, Reading::Text(text))));
        }
        let end = if is_done { completed.unwrap_or(since_ns).max(since_ns) } else { Event::NO_END };
        let (track, name) = (stage.track(0, Place::Thread { tid: 0 }), stage.name(text.as_bytes()));
        let range = Event::new(Kind::StartEnd, track, name, (since_ns, end), 0);
        stage.push(range, bytemuck::cast_slice(&attributes));

        let group = self.group(group_name);
        let call = OpenCall { sequence, peer: peer(&text), name: text, input, since_ns };
        match (is_p2p, is_done) {
            // The entry of a whole batch has no peer, and alone tells that its parts are done.
            (true, true) => {
                group.messages.retain(|open| call.peer.is_some_and(|it| open.peer != Some(it)))
            }
            (true, false) => group.messages.push(call),
            (false, _) => {
                group.entered = group.entered.max(sequence);
                // The parts of a batch share the number of the entry after them, which stands for all.
                group.open.pop_if(|last| last.sequence == sequence);
                if is_done { group.open.clear() } else { group.open.push(call) }
            }
        }
    }
}

/// As `Float[[3,4]]`.
fn input(entry: Value<'_>) -> String {
    let [types, sizes] = entry.pick(["input_dtypes", "input_sizes"]);
    let dtype = types.list().first().and_then(|first| first.string()).unwrap_or_default();
    let sizes = sizes.0.iter().filter(|byte| byte.is_ascii_graphic()).take(200);
    dtype.chars().take(40).chain(sizes.map(|&byte| char::from(byte))).collect()
}

/// Within its group, from `nccl:send 0->1` or `nccl:recv 1<-0`.
fn peer(name: &str) -> Option<u32> {
    name.rsplit_once("->").or(name.rsplit_once("<-"))?.1.parse().ok()
}
