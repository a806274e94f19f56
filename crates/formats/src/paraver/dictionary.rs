//! Gives every slot its event type, in an order that does not depend on who read what.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use wakeline_model::detail::OPENMP_CONSTRUCTS;
use wakeline_model::{Domain, ForeignType, Kind, Names};

use super::Style;
use super::key_map::KeyMap;
use super::text::Snippet;
use super::types::{Fixed, Form, List, Slot};
use super::usage::{Usage, Used};
use super::values::{self, Label};

/// Where a type goes whose usual number is taken.
const FIRST_SPARE: u32 = 67_000_000;
const NCCL: u32 = 9500;

/// One block of the `.pcf`.
pub struct EventType<'a> {
    pub colour: u8,
    pub label: String,
    pub values: Vec<(u64, Label<'a>)>,
}

impl<'a> EventType<'a> {
    fn copied(number: u32, about: Option<&'a ForeignType>) -> Self {
        let Some(ForeignType { colour, label, values }) = about else {
            return Self { colour: 0, label: format!("Type {number}"), values: Vec::new() };
        };
        let values = values.iter().map(|(value, label)| (*value, Label::plain(label))).collect();
        Self { colour: *colour, label: label.clone(), values }
    }
}

/// How a slot is written.
#[derive(Clone, Default)]
pub struct Entry {
    /// `:type:`.
    pub prefix: Snippet,
    pub values: KeyMap,
    /// By key: the type of an MPI call, which depends on its name.
    pub types: FxHashMap<u64, Fixed>,
}

pub struct Dictionary<'a> {
    pub types: BTreeMap<u32, EventType<'a>>,
    pub states: BTreeMap<u32, &'a str>,
    fixed: Box<[Entry; Fixed::ALL.len()]>,
    /// By domain.
    ranges: Vec<Entry>,
    others: FxHashMap<Slot, Entry>,
}

/// A slot with its type.
pub struct Typed {
    pub slot: Slot,
    pub number: u32,
    pub list: List,
    pub keys: Vec<u64>,
}

impl<'a> Dictionary<'a> {
    pub fn new(
        usage: Usage,
        names: &'a Names,
        (domains, foreign): (&'a [Domain], &'a BTreeMap<u32, ForeignType>),
        style: &Style,
    ) -> Self {
        let states = usage.states.iter().map(|(&state, &name)| (state, names.text(name))).collect();
        let mut slots = usage.into_slots();
        slots.sort_by_cached_key(|(slot, used)| precedence(*slot, used, names));
        let mut numbering = Numbering::new(&slots, domains, style);
        let prefixed =
            |number| Entry { prefix: Snippet::new(format_args!(":{number}:")), ..Entry::default() };
        let mut dictionary = Self {
            types: BTreeMap::new(),
            states,
            fixed: Box::new(std::array::from_fn(|index| prefixed(Fixed::ALL[index].about().0))),
            ranges: vec![Entry::default(); domains.len()],
            others: FxHashMap::default(),
        };
        let mut typed = Vec::new();
        let copied =
            slots.split_off(slots.partition_point(|(slot, _)| !matches!(slot, Slot::Foreign(_))));
        for (slot, used) in slots {
            let (number, label, list) = numbering.assign(slot, &used, names);
            if !matches!(slot, Slot::Mpi(_)) {
                dictionary.declare(slot, number, label);
            }
            *dictionary.entry_mut(slot) = prefixed(number);
            typed.push(Typed { slot, number, list, keys: used.keys.keys().collect() });
        }
        values::number_all(&mut dictionary, &typed, names, domains);
        numbering.taken.extend(foreign.keys());
        for (slot, _) in copied {
            let Slot::Foreign(own) = slot else { unreachable!("these come last") };
            let is_taken = dictionary.types.contains_key(&own) || own == Fixed::Origin.about().0;
            let number = if is_taken { numbering.claim(None) } else { own };
            dictionary.types.insert(number, EventType::copied(own, foreign.get(&own)));
            *dictionary.entry_mut(slot) = prefixed(number);
        }
        dictionary
    }

    pub fn declare(&mut self, slot: Slot, number: u32, label: String) {
        let colour = match slot {
            Slot::Counter { .. } => 7,
            Slot::Fixed(Fixed::SentBytes | Fixed::ReceivedBytes) => 1,
            _ => 0,
        };
        self.types.entry(number).or_insert(EventType { colour, label, values: Vec::new() });
    }

    #[inline(always)]
    pub fn entry(&self, slot: Slot) -> &Entry {
        match slot {
            Slot::Fixed(fixed) => &self.fixed[fixed as usize],
            Slot::Ranges(domain) => &self.ranges[domain as usize],
            _ => &self.others[&slot],
        }
    }

    pub fn entry_mut(&mut self, slot: Slot) -> &mut Entry {
        match slot {
            Slot::Fixed(fixed) => &mut self.fixed[fixed as usize],
            Slot::Ranges(domain) => &mut self.ranges[domain as usize],
            _ => self.others.entry(slot).or_default(),
        }
    }
}

/// Earlier slots get their usual numbers.
fn precedence<'a>(slot: Slot, used: &Used, names: &'a Names) -> impl Ord + use<'a> {
    match slot {
        Slot::Fixed(fixed) | Slot::Mpi(fixed) => (0, fixed as u32, None),
        Slot::OpenMp(construct) => (1, construct, None),
        Slot::Ranges(domain) => (2, domain, None),
        Slot::Field { domain, kind, key, form } => {
            (3, domain, Some((kind, used.order, names.text(key), form)))
        }
        Slot::Counter { kind, name, form } => {
            (4, 0, Some((kind, used.order, names.text(name), form)))
        }
        Slot::Foreign(number) => (5, number, None),
    }
}

struct Numbering<'a> {
    domains: &'a [Domain],
    style: &'a Style,
    taken: BTreeSet<u32>,
    next_spare: u32,
    next_domain: u32,
    /// By domain: its own type, and how many fields it has so far.
    bases: FxHashMap<u32, (u32, u32)>,
    has_nccl: bool,
}

impl<'a> Numbering<'a> {
    fn new(slots: &[(Slot, Used)], domains: &'a [Domain], style: &'a Style) -> Self {
        let is_nccl = |(slot, _): &(Slot, Used)| match *slot {
            Slot::Ranges(domain) | Slot::Field { domain, .. } => {
                domains[domain as usize].name() == "NCCL"
            }
            _ => false,
        };
        Self {
            domains,
            style,
            taken: Fixed::ALL.iter().map(|fixed| fixed.about().0).collect(),
            next_spare: FIRST_SPARE,
            next_domain: 9600,
            bases: FxHashMap::default(),
            has_nccl: slots.iter().any(is_nccl),
        }
    }

    fn claim(&mut self, usual: Option<u32>) -> u32 {
        let is_free = |number: &u32| {
            *number < 1 << 31 && !self.style.domain_types.values().any(|n| n == number)
        };
        let mut number = usual.filter(is_free);
        while !number.is_some_and(|number| self.taken.insert(number)) {
            number = Some(self.next_spare).filter(is_free);
            self.next_spare += 1;
        }
        number.expect("the loop ends on a number")
    }

    fn base(&mut self, index: u32) -> &mut (u32, u32) {
        if !self.bases.contains_key(&index) {
            let domain = &self.domains[index as usize];
            let chosen = self.style.domain_types.get(domain).copied();
            let number = match (chosen.filter(|&number| self.taken.insert(number)), domain.name()) {
                (Some(number), _) => number,
                (_, "NCCL") => self.claim(Some(NCCL)),
                (_, "neSmiK") => self.claim(Some(81000)),
                _ => {
                    self.next_domain += 100;
                    self.claim(Some(self.next_domain - 100))
                }
            };
            self.bases.insert(index, (number, 0));
        }
        self.bases.get_mut(&index).expect("it was just added")
    }

    fn assign(&mut self, slot: Slot, used: &Used, names: &Names) -> (u32, String, List) {
        let list_of = |form| if form == Form::Text { List::Own } else { List::None };
        match slot {
            Slot::Fixed(fixed) | Slot::Mpi(fixed) => {
                let (number, label, list) = fixed.about();
                (number, label.into(), list)
            }
            Slot::OpenMp(construct) => {
                let label =
                    format!("OpenMP {}", OPENMP_CONSTRUCTS[construct as usize].to_lowercase());
                (self.claim(Some(60_000_100 + construct - 3)), label, List::Own)
            }
            Slot::Ranges(index) => {
                let domain = &self.domains[index as usize];
                let (label, list) = match domain.name() {
                    "NCCL" => ("NCCL regions".into(), List::Own),
                    "neSmiK" => ("neSmiK regions".into(), List::Own),
                    _ => (
                        format!("NVTX pushpop ranges {} domain", values::domain_label(domain)),
                        List::Ranges,
                    ),
                };
                (self.base(index).0, label, list)
            }
            Slot::Field { domain: index, kind, key, form } => {
                let (base, fields) = self.base(index);
                *fields += 1;
                let usual = (*fields < 100).then_some(*base + *fields);
                let (domain, key) = (&self.domains[index as usize], names.text(key));
                let owner = match (kind, domain.name()) {
                    (Kind::PushPop, "NCCL") => "NCCL".into(),
                    (Kind::PushPop, _) => {
                        format!("NVTX pushpop ranges {} domain", values::domain_label(domain))
                    }
                    (Kind::StartEnd, _) => {
                        format!("NVTX startend ranges {} domain", values::domain_label(domain))
                    }
                    _ => format!("NVTX marks {} domain", values::domain_label(domain)),
                };
                (self.claim(usual), format!("{owner} {key}{}", form.suffix()), list_of(form))
            }
            Slot::Foreign(_) => unreachable!("it keeps its own number and labels"),
            Slot::Counter { kind, name, form } => {
                let id = used.order.map_or(0, |(id, _)| id as u32);
                let usual = match kind {
                    Kind::GpuMetric => (id < 100).then(|| 9400 + id),
                    Kind::NicMetric => (id < 100 && !self.has_nccl).then(|| NCCL + id),
                    _ => (id < 200_000).then(|| 66_600_000 + id),
                };
                (self.claim(usual), format!("{}{}", names.text(name), form.suffix()), list_of(form))
            }
        }
    }
}
