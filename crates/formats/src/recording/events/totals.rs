//! The call paths of a profile, and the links between threads.

use wakeline_model::detail::{COPY_KINDS, CallPath, Link, OPENMP_CONSTRUCTS, words};
use wakeline_model::text::without_version;
use wakeline_model::{Kind, Loss, Place};
use wakeline_wire::Kind as Stored;

use super::{Chunk, FUNCTIONS, Raw, amount, event, kinds_of, word};

impl Chunk<'_, '_, '_> {
    pub fn call_path(&mut self, raw: &Raw<'_>, span: (i64, i64)) {
        let stored = u8::try_from(amount(raw, 2)).ok().and_then(Stored::of);
        let Some((stored, kind)) =
            stored.and_then(|stored| Some((stored, kinds_of(stored).iter().next()?)))
        else {
            return self.out.lose(Loss::UnreadableEvents);
        };
        // One without a time is only counted, for `score`.
        if raw.integer(5).is_none() {
            return;
        }
        let (text, variant) = (self.texts[raw.name as usize], amount(raw, 3) as usize);
        let listed = |labels: &[&'static str]| labels.get(variant).copied().unwrap_or(labels[0]);
        let name = match stored {
            Stored::Kernel => self.symbol(raw.name).short,
            Stored::CudaCall => {
                self.out.name(without_version(&String::from_utf8_lossy(text)).as_bytes())
            }
            Stored::OpenMp if text.is_empty() => {
                self.out.name(listed(&OPENMP_CONSTRUCTS).as_bytes())
            }
            Stored::Function | Stored::OpenMp => self.symbol(raw.name).full,
            Stored::Graph => self.out.name(format!("Graph Exec {variant}").as_bytes()),
            Stored::Memset => self.out.name(b"CUDA memset"),
            Stored::Copy => {
                self.out.name(format!("CUDA memcpy {}", listed(&COPY_KINDS)).as_bytes())
            }
            _ => self.name(raw.name),
        };
        let class = match stored {
            Stored::Range => raw.text(3).map_or(&b"nvtx"[..], |domain| self.texts[domain as usize]),
            Stored::Function => FUNCTIONS,
            Stored::OsCall if text.starts_with(b"pthread_") => Kind::Pthread.key().as_bytes(),
            _ => kind.key().as_bytes(),
        };
        let path = CallPath {
            visits: amount(raw, 4),
            inclusive_ns: amount(raw, 5),
            exclusive_ns: amount(raw, 6),
            parent: word(raw, 1),
            class: self.out.name(class),
        };
        let event = event(Kind::CallPath, name, span, word(raw, 0));
        self.push(raw, Place::Thread { tid: raw.tid }, event, words(&path));
    }

    pub fn wakeup(&mut self, raw: &Raw<'_>) {
        let origin = self.reader.definitions.origin;
        let (sent, arrived, name) = (raw.start - origin, raw.end - origin, self.name(raw.name));
        let (receiver, _) = self.out.find_track(raw.pid, Place::Thread { tid: raw.tid });
        let link = Link { requested: arrived, bytes: 0, receiver, launch: Link::FLOW };
        let sender = Place::Thread { tid: word(raw, 0) };
        self.push(raw, sender, event(Kind::Link, name, (sent, arrived), 0), words(&link));
    }
}
