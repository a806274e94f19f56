//! What a process has mapped, and the files behind it.

use std::cell::RefCell;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::message::Mapping;
use crate::clock::wall_ns;
use crate::elf::{Elf, Text, open_as_seen_by};

/// Each holds a descriptor.
const MAX_FILES: usize = 256;

#[derive(Clone, Default)]
pub struct Space(Vec<Mapping>);

impl Space {
    /// It replaces what was there. Nothing tells of an unmapping, but no code runs there any more.
    pub fn add(&mut self, new: Mapping) {
        let first = self.0.partition_point(|old| old.end <= new.start);
        let covered = first..self.0.partition_point(|old| old.start < new.end).max(first);
        let old = &self.0[covered.clone()];
        let before = (old.first().filter(|old| old.start < new.start))
            .map(|old| Mapping { end: new.start, ..old.clone() });
        let after = old.last().filter(|old| old.end > new.end).map(|old| Mapping {
            start: new.end,
            offset: old.offset.wrapping_add(new.end - old.start),
            ..old.clone()
        });
        self.0.splice(covered, before.into_iter().chain([new]).chain(after));
    }

    pub fn at(&self, address: u64) -> Option<&Mapping> {
        let index = self.0.partition_point(|mapping| mapping.end <= address);
        self.0.get(index).filter(|mapping| mapping.start <= address)
    }

    /// Adds the code that a living process has mapped now.
    pub fn look_at(&mut self, pid: u32) {
        let maps = std::fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
        let mapping = |line: &[u8]| {
            let mut fields = line.splitn(6, |&byte| byte == b' ');
            let mut next = || str::from_utf8(fields.next()?).ok();
            let ((start, end), access) = (next()?.split_once('-')?, next()?);
            let (offset, _device, inode) = (next()?, next()?, next()?.parse().ok()?);
            let [start, end, offset] = [start, end, offset].map(|hex| u64::from_str_radix(hex, 16));
            let (start, end, offset) = (start.ok()?, end.ok()?, offset.ok()?);
            let path = fields.next().unwrap_or_default().trim_ascii_start().into();
            access.contains('x').then_some(Mapping { start, end, offset, inode, path })
        };
        maps.split(|&byte| byte == b'\n').filter_map(mapping).for_each(|new| self.add(new));
    }
}

/// A file is read when the first sample falls into it.
pub struct Files {
    began_s: i64,
    by_identity: FxHashMap<(Text, u64), Option<Rc<RefCell<Elf>>>>,
}

impl Files {
    pub fn new() -> Self {
        Self { began_s: (wall_ns() / 1_000_000_000) as i64, by_identity: FxHashMap::default() }
    }

    pub fn get(&mut self, pid: u32, mapping: &Mapping) -> Option<Rc<RefCell<Elf>>> {
        let key = (mapping.path.clone(), mapping.inode);
        if let Some(known) = self.by_identity.get(&key) {
            return known.clone();
        } else if self.by_identity.len() >= MAX_FILES {
            self.by_identity.clear();
        }
        let elf = self.read(pid, mapping).map(|elf| Rc::new(elf.into()));
        self.by_identity.entry(key).or_insert(elf).clone()
    }

    fn read(&self, pid: u32, Mapping { path, inode, .. }: &Mapping) -> Option<Elf> {
        if **path == *b"[vdso]" {
            return Elf::vdso();
        }
        // Some file systems give the kernel and `stat` different numbers.
        let is_same =
            |about: std::fs::Metadata| about.ino() == *inode || about.ctime() < self.began_s;
        let is_same = |file: &File| file.metadata().is_ok_and(is_same);
        Elf::read(&open_as_seen_by(pid, path).filter(is_same)?, path)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn an_address_belongs_to_the_latest_mapping_over_it(
            ranges in prop::collection::vec((0..40u64, 1..20u64), 0..12),
        ) {
            let all: Vec<_> = (0..).zip(ranges).map(|(inode, (start, len))| {
                Mapping { start, end: start + len, offset: 100 * inode, inode, path: [].into() }
            }).collect();
            let mut space = Space::default();
            all.iter().for_each(|mapping| space.add(mapping.clone()));
            for address in 0..60 {
                let place = |found: &Mapping| (found.inode, found.offset + address - found.start);
                let latest = all.iter().rfind(|one| (one.start..one.end).contains(&address));
                prop_assert_eq!(space.at(address).map(place), latest.map(place));
            }
        }
    }
}
