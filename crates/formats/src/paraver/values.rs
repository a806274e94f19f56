//! Numbers the labelled values of every type.

use std::borrow::Cow;

use wakeline_model::text::without_version;
use wakeline_model::{Domain, NameId, Names};

use super::dictionary::{Dictionary, Typed};
use super::fixed_values::{self, MPI_CALLS, PTHREAD_CALLS};
use super::types::{Fixed, List, Slot};

/// Shown as `domain:text`. It borrows its parts, as a trace can have millions of labels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label<'a> {
    pub domain: Option<&'a str>,
    pub text: Cow<'a, str>,
}

impl<'a> Label<'a> {
    pub fn plain(text: impl Into<Cow<'a, str>>) -> Self {
        Self { domain: None, text: text.into() }
    }

    fn cmp_text(&self, other: &Self) -> std::cmp::Ordering {
        fn bytes<'l>(label: &'l Label) -> impl Iterator<Item = u8> + 'l {
            label.domain.unwrap_or("").bytes().chain([b':']).chain(label.text.bytes())
        }
        // Comparing two empty strings is slow on some processors, and most domains are empty.
        let named = |label: &Self| label.domain.filter(|name| !name.is_empty());
        if named(self) == named(other) {
            self.text.cmp(&other.text)
        } else {
            bytes(self).cmp(bytes(other))
        }
    }
}

pub fn domain_label(domain: &Domain) -> &str {
    if let Domain::Named(name) = domain { name } else { "default" }
}

/// A key of a type, with what orders it in its list.
struct Item<'a> {
    typed: &'a Typed,
    key: u64,
    section: u32,
}

pub fn number_all<'a>(
    dictionary: &mut Dictionary<'a>,
    all: &[Typed],
    names: &'a Names,
    domains: &'a [Domain],
) {
    let group =
        |typed: &Typed| (typed.list, if typed.list == List::Own { typed.number } else { 0 });
    let mut all: Vec<_> = all.iter().collect();
    all.sort_by_key(|typed| group(typed));
    let mut last_call = 0;
    for members in all.chunk_by(|a, b| group(a) == group(b)) {
        let list = members[0].list;
        let mut items: Vec<_> = (members.iter())
            .flat_map(|&typed| {
                typed.keys.iter().map(move |&key| Item { typed, key, section: section(typed) })
            })
            .map(|item| (label(&item, names, domains), item))
            .collect();
        items.sort_unstable_by(|(a, x), (b, y)| {
            x.section.cmp(&y.section).then_with(|| order(a, x, b, y))
        });
        let table = match list {
            List::Mpi => &MPI_CALLS[..],
            List::Pthread => &PTHREAD_CALLS[..],
            _ => &[],
        };
        let mut last = if list == List::GpuWork { last_call } else { table.len() as u64 };
        for same in
            items.chunk_by(|(a, x), (b, y)| x.section == y.section && order(a, x, b, y).is_eq())
        {
            let (label, first) = &same[0];
            let listed = table.iter().position(|name| !name.is_empty() && *name == label.text);
            let value = match (list, listed) {
                (List::Numbered(_), _) => first.key,
                (_, Some(index)) => index as u64 + 1,
                _ => {
                    last += 1;
                    last
                }
            };
            same.iter().for_each(|(label, item)| assign(dictionary, item, value, label, table));
        }
        if list == List::Calls {
            last_call = last;
        }
    }
    for about in dictionary.types.values_mut() {
        about.values.sort_by_key(|&(value, _)| value);
        about.values.dedup_by_key(|&mut (value, _)| value);
    }
}

/// Some lists count on through their types, one after the other.
fn section(typed: &Typed) -> u32 {
    match (typed.list, typed.slot) {
        (List::AccSources | List::AccFunctions, Slot::Fixed(fixed)) => fixed as u32,
        (_, Slot::Fixed(Fixed::Graph)) => 1,
        _ => 0,
    }
}

/// Copies sort among kernels as if their labels began with `[`.
fn order(a: &Label, x: &Item, b: &Label, y: &Item) -> std::cmp::Ordering {
    let is_copy = |item: &Item| item.typed.slot == Slot::Fixed(Fixed::Transfer);
    match (is_copy(x), is_copy(y)) {
        (true, false) => "[".bytes().chain(a.text.bytes()).cmp(b.text.bytes()),
        (false, true) => order(b, y, a, x).reverse(),
        _ => a.cmp_text(b),
    }
}

fn label<'a>(
    &Item { typed, key, .. }: &Item,
    names: &'a Names,
    domains: &'a [Domain],
) -> Label<'a> {
    let name = || names.text(NameId(key as u32));
    let domain = || match typed.slot {
        Slot::Ranges(domain) => &domains[domain as usize],
        _ => &domains[(key >> 32) as usize],
    };
    match typed.list {
        List::Calls => Label::plain(without_version(name())),
        List::Ranges | List::Marks => Label { domain: Some(domain().name()), text: name().into() },
        List::Domains => Label::plain(domain_label(domain())),
        List::Numbered(known) => match known.iter().find(|&&(value, _)| value == key) {
            Some(&(_, label)) => Label::plain(label),
            None if key == fixed_values::UNKNOWN_KIND => Label::plain("Unknown"),
            None => Label::plain(format!("Kind {key}")),
        },
        _ => Label::plain(name()),
    }
}

fn assign<'a>(
    dictionary: &mut Dictionary<'a>,
    item: &Item,
    value: u64,
    label: &Label<'a>,
    table: &[&'static str],
) {
    let Typed { slot, mut number, .. } = *item.typed;
    if let Slot::Mpi(by_table) = slot {
        let fixed = fixed_values::mpi_type(&label.text, by_table);
        dictionary.entry_mut(slot).types.insert(item.key, fixed);
        number = fixed.about().0;
        dictionary.declare(slot, number, fixed.about().1.into());
    }
    dictionary.entry_mut(slot).values.add(item.key, value as u32);
    let values = &mut dictionary.types.get_mut(&number).expect("the type is declared").values;
    if values.is_empty() {
        // Configurations select these values by number, also those that this trace lacks.
        let listed = (1..).zip(table).filter(|(_, name)| !name.is_empty());
        values.extend(listed.map(|(value, &name)| (value, Label::plain(name))));
    }
    values.push((value, label.clone()));
}
