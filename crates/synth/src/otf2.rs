//! Writes OTF2 archives record by record, also ones that no sound writer would make.
//!
//! It shares no code with the reader and the writer that it tests.

use std::path::Path;
use std::{fs, io};

use Field::{Byte, Full, Number, Text};

pub const CHUNK_BYTES: usize = 256 << 10;
pub const NONE: Field = Number(u64::MAX);

/// Paradigms and roles of regions.
pub const USER: (u8, u8) = (1, 4);
pub const FUNCTION: (u8, u8) = (2, 1);
pub const MPI: (u8, u8) = (4, 1);
pub const CUDA: (u8, u8) = (5, 2);

#[derive(Clone, Debug)]
pub enum Field {
    Byte(u8),
    Number(u64),
    Full(u64),
    Text(String),
}

fn encode(id: u8, fields: &[Field], has_length: bool) -> Vec<u8> {
    let mut body = Vec::new();
    for field in fields {
        match field {
            Byte(byte) => body.push(*byte),
            Number(u64::MAX) => body.push(0xFF),
            Number(number) => {
                let count = 8 - number.leading_zeros() as usize / 8;
                body.push(count as u8);
                body.extend(&number.to_le_bytes()[..count]);
            }
            Full(number) => body.extend(number.to_le_bytes()),
            Text(text) => body.extend(text.bytes().chain([0])),
        }
    }
    let length = match body.len() {
        _ if !has_length => Vec::new(),
        len @ ..255 => vec![len as u8],
        len => [&[0xFF][..], &(len as u64).to_le_bytes()].concat(),
    };
    [vec![id], length, body].concat()
}

fn chunked(records: &[Vec<u8>], counts_events: bool) -> Vec<u8> {
    let (mut file, mut rest, mut written) = (Vec::new(), records, 0);
    loop {
        let mut room = CHUNK_BYTES - 20;
        let fits =
            |record: &&Vec<u8>| room.checked_sub(record.len()).map(|left| room = left).is_some();
        let own;
        (own, rest) = rest.split_at(rest.iter().take_while(fits).count());
        let count = own.iter().filter(|record| counts_events && record[0] >= 10).count() as u64;
        file.extend([3, 0x42]);
        file.extend([written + 1, written + count].map(u64::to_le_bytes).as_flattened());
        file.extend(own.concat());
        written += count;
        if rest.is_empty() {
            return [file, vec![2, 1]].concat();
        }
        file.resize(file.len().next_multiple_of(CHUNK_BYTES), 0);
    }
}

/// Ids count from 0 in the order of definition. Events go to the current location.
#[derive(Clone, Debug, Default)]
pub struct Archive {
    definitions: Vec<Vec<u8>>,
    /// By the record that defines them.
    counts: std::collections::BTreeMap<u8, u64>,
    regions: Vec<String>,
    /// The events and the definitions of each.
    locations: Vec<[Vec<Vec<u8>>; 2]>,
    current: usize,
}

impl Archive {
    /// Ticks are nanoseconds. Location, process and rank N are on `nodeN/2`, and communicator 0
    /// is the world.
    pub fn new(ranks: u64) -> Self {
        let mut all = Self::default();
        all.clock(1_000_000_000, 0);
        for rank in 0..ranks {
            if rank % 2 == 0 {
                let (name, class) = (all.string(&format!("node{}", rank / 2)), all.string("node"));
                all.define(12, &[name, class, NONE]);
            }
            let name = all.string(&format!("MPI Rank {rank}"));
            all.define(13, &[name, Byte(1), Number(rank / 2)]);
            all.location("Master thread", 1, rank);
        }
        let world: Vec<_> = (0..ranks).collect();
        all.group(4, &world, 0);
        all.communicator(&world, 0);
        all.current = 0;
        all
    }

    /// The last one counts.
    pub fn clock(&mut self, ticks_per_second: u64, origin: u64) -> &mut Self {
        self.definitions.push(encode(5, &[Number(ticks_per_second), Number(origin)], true));
        self
    }

    /// Gives the id, which comes before `fields`.
    pub fn define(&mut self, record: u8, fields: &[Field]) -> u64 {
        // Communicators of both kinds share their ids.
        let count = self.counts.entry(if record == 43 { 22 } else { record }).or_default();
        self.definitions.push(encode(record, &[&[Number(*count)], fields].concat(), true));
        *count += 1;
        *count - 1
    }

    pub fn string(&mut self, text: &str) -> Field {
        Number(self.define(10, &[Text(text.into())]))
    }

    /// Of MPI.
    pub fn group(&mut self, class: u8, members: &[u64], flags: u64) -> u64 {
        let head = [NONE, Byte(0), Number(members.len() as u64)];
        let members = members.iter().map(|&member| Number(member));
        let tail = [Byte(class), Byte(4), Number(flags)];
        self.define(18, &head.into_iter().chain(members).chain(tail).collect::<Vec<_>>())
    }

    pub fn communicator(&mut self, ranks: &[u64], flags: u64) -> u64 {
        let group = self.group(5, ranks, flags);
        self.define(22, &[NONE, Number(group), NONE])
    }

    /// Makes it the current one. `class` is 1 for a thread, 2 for a stream and 3 for metrics.
    pub fn location(&mut self, name: &str, class: u8, group: u64) -> &mut Self {
        let name = self.string(name);
        self.current = self.define(14, &[name, Byte(class), Number(1), Number(group)]) as usize;
        self.locations.push(Default::default());
        self
    }

    pub fn region(&mut self, name: &str, (paradigm, role): (u8, u8)) -> u64 {
        if let Some(known) = self.regions.iter().position(|known| known == name) {
            return known as u64;
        }
        self.regions.push(name.into());
        let name = self.string(name);
        self.define(15, &[name, NONE, Byte(0), NONE, NONE, NONE, NONE, Byte(role), Byte(paradigm)])
    }

    /// A class of one counter since the start.
    pub fn metric(&mut self, name: &str) -> u64 {
        let name = self.string(name);
        let fields = [name, NONE, Byte(0), Byte(0), Byte(4), Byte(1), Number(0), NONE];
        let member = self.define(19, &fields);
        self.define(20, &[Byte(1), Number(member)])
    }

    pub fn on(&mut self, location: usize) -> &mut Self {
        self.current = location;
        self
    }

    /// A definition of the current location.
    pub fn local(&mut self, record: u8, fields: &[Field]) -> &mut Self {
        self.locations[self.current][1].push(encode(record, fields, true));
        self
    }

    pub fn at(&mut self, tick: u64) -> &mut Self {
        self.event(5, &[Full(tick)])
    }

    pub fn event(&mut self, record: u8, fields: &[Field]) -> &mut Self {
        let is_bare = [5, 12, 13, 16, 17, 20, 21, 24, 28, 29, 30].contains(&record);
        self.locations[self.current][0].push(encode(record, fields, !is_bare));
        self
    }

    /// An event whose fields are all numbers.
    pub fn numbers(&mut self, record: u8, numbers: &[u64]) -> &mut Self {
        self.event(record, &numbers.iter().map(|&number| Number(number)).collect::<Vec<_>>())
    }

    pub fn enter(&mut self, tick: u64, name: &str, sort: (u8, u8)) -> &mut Self {
        let region = self.region(name, sort);
        self.at(tick).numbers(12, &[region])
    }

    pub fn leave(&mut self, tick: u64, name: &str) -> &mut Self {
        let region = self.region(name, USER);
        self.at(tick).numbers(13, &[region])
    }

    pub fn span(&mut self, ticks: std::ops::Range<u64>, name: &str, sort: (u8, u8)) -> &mut Self {
        self.enter(ticks.start, name, sort).leave(ticks.end, name)
    }

    /// An MPI call with records of numbers inside.
    pub fn call(
        &mut self,
        ticks: std::ops::Range<u64>,
        name: &str,
        inside: &[(u8, &[u64])],
    ) -> &mut Self {
        self.enter(ticks.start, name, MPI);
        inside.iter().for_each(|(record, numbers)| _ = self.numbers(*record, numbers));
        self.leave(ticks.end, name)
    }

    /// The anchor, the global definitions, and each location's events and definitions.
    pub fn files(&self) -> Vec<Vec<u8>> {
        let mut anchor = b"\x03\x42OTF2\0\x03\x02\x03\0\0".to_vec();
        anchor.extend([CHUNK_BYTES as u64; 2].map(u64::to_le_bytes).as_flattened());
        anchor.extend([1, 1].into_iter().chain([0; 17]).chain(*b"synth\0").chain([0; 21]));
        let own =
            |[events, local]: &[Vec<Vec<u8>>; 2]| [chunked(events, true), chunked(local, false)];
        let global = [anchor, chunked(&self.definitions, false)];
        global.into_iter().chain(self.locations.iter().flat_map(own)).collect()
    }

    pub fn write(&self, anchor: &Path) -> io::Result<()> {
        let folder = anchor.with_extension("");
        fs::create_dir_all(&folder)?;
        let own = |id| ["evt", "def"].map(|extension| folder.join(format!("{id}.{extension}")));
        let paths =
            [anchor.into(), anchor.with_extension("def")].into_iter().chain((0..).flat_map(own));
        paths.zip(self.files()).try_for_each(|(path, bytes)| fs::write(path, bytes))
    }
}
