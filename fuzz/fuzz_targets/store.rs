//! Any store gives the reader an error or events, never a panic or a hang. In a build for fuzzing,
//! the reader takes every checksum for right.

#![no_main]

use std::fs;

use wakeline_formats::store::{self, MANIFEST, Manifest};
use wakeline_formats::tables::Table;
use wakeline_model::{Catalog, Collector};

// The two lines of the manifest, and then its tables in order of name.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let lines = bytes.split_inclusive(|&byte| byte == b'\n').take(2);
    let (manifest, mut rest) = bytes.split_at(lines.map(<[u8]>::len).sum());
    fs::write(folder.path().join(MANIFEST), manifest).unwrap();
    let Ok(manifest) = Manifest::read(folder.path()) else { return };
    for (name, about) in &manifest.tables {
        let file = rest.split_off(..rest.len().min(about.bytes as usize)).unwrap();
        if Table::all().iter().any(|table| table.name == name) {
            fs::write(folder.path().join(format!("{name}.parquet")), file).unwrap();
        }
    }
    let Ok((sources, _)) = store::open(folder.path()) else { return };
    let catalog = parking_lot::Mutex::new(Catalog::default());
    let mut out = Collector::new(&catalog);
    for (number, source) in (0..).zip(&sources) {
        for partition in 0..source.partitions().len() {
            out.begin(number);
            _ = source.read(partition, &mut out);
        }
    }
});
