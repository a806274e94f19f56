//! Lets ranges that differ only in their numbers count as one, as PyTorch numbers each of its own.

use wakeline_explain::patterns::family;
use wakeline_model::{Family, NameId, Names};

use crate::app::Shown;
use crate::index::Index;
use crate::index::items::Entry;

pub struct Families {
    /// By the id of a name: one of `texts`.
    of: Vec<NameId>,
    texts: Names,
}

/// Its ids are the index's, and after those the families'.
#[derive(Clone, Copy)]
pub struct Naming<'a> {
    pub index: &'a Index,
    families: Option<&'a Families>,
}

impl<'a> Naming<'a> {
    pub fn new(shown: &'a Shown, merges_numbers: bool) -> Self {
        let make = || {
            let mut texts = Names::default();
            Families {
                of: shown.index.names().map(|name| texts.intern(&family(name))).collect(),
                texts,
            }
        };
        Self {
            index: &shown.index,
            families: merges_numbers.then(|| shown.families.get_or_init(make)),
        }
    }

    #[inline]
    pub fn id(&self, entry: &Entry) -> NameId {
        match self.families {
            Some(Families { of, .. }) if entry.kind().family() == Family::Ranges => {
                NameId(of.len() as u32 + of[entry.name.0 as usize].0)
            }
            _ => entry.name,
        }
    }

    pub fn text(&self, id: NameId) -> &'a str {
        let family = |all: &'a Families| {
            Some(all.texts.text(NameId(id.0.checked_sub(all.of.len() as u32)?)))
        };
        self.families.and_then(family).unwrap_or_else(|| self.index.name(id))
    }

    /// In order of id.
    pub fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.index.names().chain(self.families.into_iter().flat_map(|all| all.texts.iter()))
    }
}
