//! The labels of a trace as one reading's names, and what that reading does with each type.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use wakeline_model::detail::{COPY_KINDS, MpiClass};
use wakeline_model::text::is_communication;
use wakeline_model::{Collector, Kind, KindSet, NameId, Names};

use super::super::fixed_values::{MPI_CALLS, STATES};
use super::Trace;
use super::labels::Labels;
use super::meanings::{Field, Meaning, NO_FIELD, Span};
use super::stitch::Step;
use super::table::{Type, Types};

#[derive(Clone, Copy, Debug)]
pub enum Role {
    Unwanted,
    Unlisted,
    /// `may_repeat`: it is an MPI call, and some tasks have theirs as ranges too.
    Span {
        stack: u16,
        step: Step,
        may_repeat: bool,
    },
    Other,
}

/// A value's label.
#[derive(Clone, Copy, Debug, Default)]
pub struct Word {
    pub name: NameId,
    /// What the label tells beyond that. Of a kernel: whether it communicates. Of a transfer: its
    /// kind of copy, or [`Word::MEMSET`]. Of an MPI call: its class. Of a mark: its domain.
    pub extra: u32,
}

impl Word {
    pub const MEMSET: u32 = u32::MAX;
}

/// By value.
#[derive(Default)]
struct Words(Vec<(u64, Word)>);

impl Words {
    #[inline(always)]
    fn get(&self, value: u64) -> Option<Word> {
        // Most lists have no gap, unless it is after their 0.
        let (last, _) = self.0.last()?;
        let guess = (self.0.len() - 1).wrapping_sub(last.wrapping_sub(value) as usize);
        match self.0.get(guess) {
            Some(&(own, word)) if own == value => Some(word),
            _ => Some(self.0[self.0.binary_search_by_key(&value, |entry| entry.0).ok()?].1),
        }
    }
}

struct Entry {
    role: Role,
    words: Words,
    /// Of ranges, their domain; of a payload or a sample, its key.
    name: NameId,
}

pub struct Vocabulary {
    /// By type.
    entries: Vec<Entry>,
    states: Words,
    /// The type of each field that has one.
    fields: [usize; NO_FIELD as usize],
    has_mpi_domain: bool,
    has_mpi_types: bool,
}

impl Vocabulary {
    pub fn new(trace: &Trace, out: &Collector<'_>) -> Self {
        let (types, labels) = (&trace.types, &trace.labels);
        let spans = types.all.iter().filter_map(|about| match &about.meaning {
            Meaning::Span(span) => Some((span, labels.types.contains_key(&about.number))),
            _ => None,
        });
        let domains: BTreeSet<_> = spans.clone().map(|(span, _)| &span.domain[..]).collect();
        let has_mpi_domain = domains.contains("MPI");
        let has_mpi_types = spans.clone().any(|(span, is_used)| span.kind == Kind::Mpi && is_used);
        let mut wanted = out.wanted;
        if has_mpi_domain && wanted.contains(Kind::Mpi) {
            wanted = wanted.union(KindSet::NVTX);
        }

        let names = &mut out.catalog().names;
        let (mut entries, mut fields) = (Vec::new(), [Types::UNLISTED; NO_FIELD as usize]);
        let mut stacks = FxHashMap::default();
        for (index, about) in types.all.iter().enumerate() {
            let is_copied = about.is_copied_for(wanted);
            let role = match &about.meaning {
                _ if index == Types::UNLISTED => Role::Unlisted,
                meaning if is_copied || !meaning.kinds().meets(wanted) => Role::Unwanted,
                Meaning::Span(span) => {
                    // In Extrae's traces, an MPI call of any type ends the one before it.
                    let shared = (span.kind == Kind::Mpi && !span.nests).then_some(span.kind);
                    let stack = shared.map_or(index, |kind| *stacks.entry(kind).or_insert(index));
                    let step = match span {
                        Span { has_marks: true, .. } => Step::BeginOrMark,
                        Span { nests: true, .. } => Step::Begin,
                        _ => Step::Replace,
                    };
                    let may_repeat = span.kind == Kind::Mpi && has_mpi_domain;
                    Role::Span { stack: stack as u16, step, may_repeat }
                }
                _ => Role::Other,
            };
            let (name, is_needed) = match &about.meaning {
                Meaning::Field(field) => {
                    fields[usize::from(*field)] = index;
                    ("", true)
                }
                Meaning::Payload { key, .. } => (&key[..], wanted.meets(KindSet::NVTX)),
                Meaning::Span(span) => (&span.domain[..], false),
                Meaning::Sample { name, .. } => (&name[..], false),
                _ => ("", false),
            };
            let mut words = Words::default();
            if is_needed || !matches!(role, Role::Unwanted) {
                let each = about.list.into_iter().flat_map(|list| labels.values(list));
                let word = |(value, label)| (value, word(types, about, label, &domains, names));
                words.0 = each.map(word).collect();
            }
            entries.push(Entry { role, words, name: names.intern(name) });
        }
        let state = |(value, label): (u64, &str)| {
            (value, Word { name: names.intern(label.trim()), extra: 0 })
        };
        let states = Words(labels.values(Labels::STATES).map(state).collect());
        Self { entries, states, fields, has_mpi_domain, has_mpi_types }
    }

    #[inline(always)]
    pub fn role(&self, index: u16) -> &Role {
        &self.entries[usize::from(index)].role
    }

    /// Whether we or nsys2prv wrote this type.
    pub fn nests(&self, index: u16) -> bool {
        !matches!(self.role(index), Role::Span { step: Step::Replace, .. })
    }

    #[inline(always)]
    pub fn name(&self, index: u16) -> NameId {
        self.entries[usize::from(index)].name
    }

    pub fn type_of(&self, field: Field) -> u16 {
        self.fields[usize::from(field)] as u16
    }

    /// Whether a task's ranges of the domain `MPI` are all that it has of its MPI calls.
    pub fn ranges_are_mpi(&self, trace: &Trace, task: u32) -> bool {
        self.has_mpi_domain && (!self.has_mpi_types || trace.layout.tasks[task as usize].mpi_twice)
    }

    #[inline(always)]
    pub fn state(&self, state: u32, out: &mut Collector<'_>) -> NameId {
        let unlabelled = |out: &mut Collector<'_>| match STATES.get(state as usize) {
            Some(name) => out.name(name.as_bytes()),
            None => out.name(format!("State {state}").as_bytes()),
        };
        self.states.get(state.into()).map_or_else(|| unlabelled(out), |word| word.name)
    }

    #[inline(always)]
    pub fn word(&self, types: &Types, (index, value): (u16, u64), out: &mut Collector<'_>) -> Word {
        let known = self.entries[usize::from(index)].words.get(value);
        known.unwrap_or_else(|| unlabelled(types, &types.all[usize::from(index)], value, out))
    }
}

#[cold]
fn unlabelled(types: &Types, about: &Type, value: u64, out: &mut Collector<'_>) -> Word {
    let is_mpi = matches!(about.meaning, Meaning::Span(Span { kind: Kind::Mpi, .. }));
    let call = MPI_CALLS.get((value as usize).wrapping_sub(1)).filter(|call| !call.is_empty());
    let label = match call.filter(|_| is_mpi) {
        Some(&call) => call.into(),
        None => format!("value {value} of type {}", about.number),
    };
    word(types, about, &label, &BTreeSet::new(), &mut out.catalog().names)
}

fn word(
    types: &Types,
    about: &Type,
    label: &str,
    domains: &BTreeSet<&str>,
    names: &mut Names,
) -> Word {
    let label = if types.is_ours { label } else { label.trim() };
    let (text, extra) = match &about.meaning {
        Meaning::Span(span) => match span.kind {
            Kind::Kernel => (label, is_communication(label.as_bytes()).into()),
            Kind::Memcpy => (label, copy_kind(label)),
            Kind::Mpi => (label, mpi_class(label, span.tag, types.is_ours)),
            Kind::PushPop if about.label.starts_with("NVTX pushpop") => {
                let bare = label.strip_prefix(&span.domain).and_then(|rest| rest.strip_prefix(':'));
                (bare.unwrap_or(label), 0)
            }
            _ => (label, 0),
        },
        Meaning::Instant(Kind::Mark) => {
            // A domain's own name may hold a colon.
            let colons = || label.match_indices(':').map(|(at, _)| at);
            let at = colons().find(|&at| domains.contains(&label[..at])).or(colons().next());
            at.map_or((label, 0), |at| (&label[at + 1..], names.intern(&label[..at]).0))
        }
        _ => (label, 0),
    };
    Word { name: names.intern(if text == "(unnamed)" { "" } else { text }), extra }
}

fn copy_kind(label: &str) -> u32 {
    let named = label.strip_prefix("CUDA memcpy ");
    match COPY_KINDS.iter().position(|&kind| Some(kind) == named) {
        Some(index) => index as u32,
        None if label.to_ascii_lowercase().contains("memset") => Word::MEMSET,
        None => 0,
    }
}

/// The table that an export would have a call in.
fn mpi_class(name: &str, by_type: u32, is_ours: bool) -> u32 {
    let name = name.strip_prefix("MPI_").unwrap_or(name).to_ascii_lowercase();
    let class = match &name[..] {
        _ if by_type != MpiClass::PointToPoint as u32 => return by_type,
        _ if ["wait", "test", "start"].iter().any(|verb| name.starts_with(verb)) => {
            MpiClass::StartWait
        }
        _ if is_ours && !name.contains("send") && !name.contains("recv") => MpiClass::Other,
        _ => MpiClass::PointToPoint,
    };
    class as u32
}
