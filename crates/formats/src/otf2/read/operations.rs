//! What has records of its own for its beginning and its end: file operations and a GPU's copies.

use wakeline_model::detail::{COPY_KINDS, FILE_OPERATIONS, words};
use wakeline_model::{Event, Kind, Loss, NameId};

use super::super::codes::{Mapping, event as id};
use super::super::own::transfer;
use super::decode::Decoder;
use super::fields::Fields;

fn position(list: &[&str], name: &str) -> u32 {
    list.iter().position(|&known| known == name).expect("it is listed") as u32
}

impl Decoder<'_, '_> {
    /// A stream gets from the host, and puts to the host or to a stream.
    pub fn copy(&mut self, record: u8, fields: &mut Fields<'_>) {
        let window = self.global(Mapping::Window, fields);
        if !matches!(record, id::RMA_PUT | id::RMA_GET) {
            return self.complete((window, fields.number()), None);
        }
        let (remote, bytes, definitions) =
            (fields.id(), fields.number(), &self.archive.definitions);
        let is_stream = || {
            let [group, _] = *definitions.communicators.get(*definitions.windows.get(window)?)?;
            self.archive.streams_of_groups.get(group)?.get(remote as usize).copied()
        };
        let direction = match (is_stream(), record) {
            (Some(true), _) => "Device-to-Device",
            (_, id::RMA_GET) => "Host-to-Device",
            _ => "Device-to-Host",
        };
        let name = self.output.out.name(format!("CUDA memcpy {direction}").as_bytes());
        let (event, kind) = (self.event(Kind::Memcpy, name, 0), position(&COPY_KINDS, direction));
        self.begin((window, fields.number()), (event, bytes, kind as u16));
    }

    pub fn file_operation(&mut self, record: u8, fields: &mut Fields<'_>) {
        let handle = self.global(Mapping::Handle, fields);
        match record {
            id::IO_BEGIN => {
                let (mode, _flags, _asked) = (fields.byte(), fields.id(), fields.number());
                let operation = ["Read", "Write"].get(usize::from(mode)).unwrap_or(&"Other");
                let name = self.file_name(handle);
                let event =
                    self.event(Kind::FileAccess, name, position(&FILE_OPERATIONS, operation));
                self.begin((handle, fields.number()), (event, 0, 0));
            }
            id::IO_COMPLETE => {
                // A call that failed has -1.
                let bytes = (fields.number() as i64).max(0) as u64;
                self.complete((handle, fields.number()), Some(bytes));
            }
            _ => self.complete((handle, fields.number()), None),
        }
    }

    /// These have no length of their own, so they take that of their call.
    pub fn file_change(&mut self, record: u8, fields: &mut Fields<'_>) {
        let name = if record == id::IO_DELETE {
            let (_paradigm, file) = (fields.byte(), self.global(Mapping::File, fields));
            let name = self.archive.definitions.files.get(file).copied().unwrap_or(u32::MAX);
            self.output.out.name(self.archive.definitions.text(name).as_bytes())
        } else {
            self.file_name(self.global(Mapping::Handle, fields))
        };
        let operation = match record {
            id::IO_CREATE => "Open",
            id::IO_DESTROY => "Close",
            _ => "Metadata",
        };
        let (operation, stack) = (position(&FILE_OPERATIONS, operation), &mut self.progress.stack);
        let kind = if stack.top_of(Kind::Mpi).is_some() { Kind::Mpi } else { Kind::OsRuntime };
        match stack.top_of(kind).filter(|call| call.file.is_none()) {
            Some(call) => call.file = Some((name, operation)),
            None => self.output.append(self.event(Kind::FileAccess, name, operation), &[0]),
        }
    }

    /// A handle without a file, such as standard output's, has a name of its own.
    fn file_name(&mut self, handle: u32) -> NameId {
        let definitions = &self.archive.definitions;
        let own = definitions.handles.get(handle);
        let name = own.map(|(name, file)| *definitions.files.get(*file).unwrap_or(name));
        self.output.out.name(name.map_or("", |name| definitions.text(name)).as_bytes())
    }

    fn begin(&mut self, key: (u32, u64), operation: (Event, u64, u16)) {
        if let Some(earlier) = self.progress.operations.insert(key, operation) {
            self.end(earlier, Event::NO_END);
        }
    }

    fn complete(&mut self, key: (u32, u64), bytes: Option<u64>) {
        match self.progress.operations.remove(&key) {
            Some((event, asked, kind)) => {
                self.end((event, bytes.unwrap_or(asked), kind), self.progress.now)
            }
            None => self.output.out.lose(Loss::NoBegin),
        }
    }

    fn end(&mut self, (mut event, bytes, copy_kind): (Event, u64, u16), end: i64) {
        event.end = end;
        match event.kind() {
            Kind::Memcpy => self.output.append(event, words(&transfer(bytes, copy_kind))),
            _ => self.output.append(event, &[bytes]),
        }
    }

    pub fn end_operations(&mut self) {
        let mut left: Vec<_> = self.progress.operations.drain().collect();
        left.sort_unstable_by_key(|&(key, _)| key);
        left.into_iter().for_each(|(_, operation)| self.end(operation, Event::NO_END));
    }
}
