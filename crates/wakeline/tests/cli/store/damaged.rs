//! A damaged store is named with its cause, and never gives wrong numbers.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use wakeline_formats::store::Manifest;

use super::*;

const MANIFEST: &str = "out.parquet/wakeline.json";
const KERNELS: &str = "out.parquet/kernel.parquet";

fn with_store() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.export("a.sqlite", |e| tagged(e, "gemm")).store("a.sqlite");
    sandbox
}

/// Changes the manifest as a later version might, with a right checksum.
fn with_manifest(change: impl FnOnce(&mut Manifest)) -> Sandbox {
    let sandbox = with_store();
    let mut manifest = Manifest::read(&sandbox.path("out.parquet")).unwrap();
    change(&mut manifest);
    sandbox.write(MANIFEST, manifest.to_bytes());
    sandbox
}

#[test]
fn a_newer_version_is_refused_by_its_number() {
    let sandbox = with_store();
    sandbox.write(MANIFEST, "{\"format\":\"wakeline-store\",\"version\":7,\n\"anything\":0}");
    sandbox.refuses("out.parquet", 1, &["out.parquet", "version 7", "newer Wakeline"]);
}

#[test]
fn a_table_of_a_later_version_is_listed_and_passed_over() {
    let sandbox = with_manifest(|manifest| manifest.sources[0].groups[0].table = "later".into());
    let info = sandbox.info("out.parquet");
    assert_eq!(info["unread_tables"], serde_json::json!([{"name": "later", "rows": 1}]));
}

#[test]
fn missing_and_cut_files_are_named() {
    for (name, words) in
        [(KERNELS, "kernel.parquet is missing"), (MANIFEST, "not the wakeline.json")]
    {
        let sandbox = with_store();
        let bytes = sandbox.take(name);
        sandbox.refuses("out.parquet", 1, &[words, "copy the whole store again"]);
        for len in [0, 30, bytes.len() - 1] {
            sandbox.write(name, &bytes[..len]).refuses("out.parquet", 1, &[name, "damaged"]);
        }
    }
}

#[test]
fn a_manifest_that_does_not_fit_its_tables_is_refused() {
    let changes: [fn(&mut Manifest); 8] = [
        |it| it.sources.clear(),
        |it| it.sources[0].tracks.clear(),
        |it| it.sources[0].offset_ns = i64::MIN,
        |it| it.sources[0].offset_ns = 1 << 53,
        |it| it.sources[0].groups[0].rows = 2,
        |it| it.sources[0].groups[0].rows = usize::MAX,
        |it| it.sources[0].groups[0].index = 1,
        |it| it.sources[0].description.placement = Some(Default::default()),
    ];
    for change in changes {
        with_manifest(change).refuses("out.parquet", 1, &["damaged"]);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(2) })]

    // Checksums only tell accidents. Here each is made right again.
    #[test]
    fn a_table_with_any_bytes_gives_an_error_or_events(
        ranks in everything::ranks(),
        changes in prop::collection::vec((any::<Index>(), any::<Index>(), any::<u8>()), 30),
    ) {
        let sandbox = Sandbox::new();
        sandbox.everything(&ranks[..1]).store("job");
        let checksum = |bytes: &[u8]| {
            let mut crc = flate2::Crc::new();
            crc.update(bytes);
            crc.sum()
        };
        for (group, at, byte) in changes {
            let mut manifest = Manifest::read(&sandbox.path("out.parquet")).unwrap();
            let group = group.get_mut(&mut manifest.sources[0].groups);
            let (name, table) = (format!("out.parquet/{}.parquet", group.table), manifest.tables.get_mut(&group.table).unwrap());
            let (sound, mut bytes) = ([&name, MANIFEST].map(|name| sandbox.read(name)), sandbox.read(&name));
            *at.get_mut(&mut bytes) = byte;
            let (rows, footer) = bytes.split_at(table.footer as usize);
            (group.crc32, table.footer_crc32) = (checksum(&rows[4..]), checksum(footer));
            sandbox.write(&name, &bytes).write(MANIFEST, manifest.to_bytes());
            let outcome = sandbox.run("convert -f -o a.sqlite out.parquet");
            prop_assert!(outcome.code == Some(0) || outcome.stderr.contains("damaged"), "{outcome:?}");
            sandbox.write(&name, &sound[0]).write(MANIFEST, &sound[1]);
        }
    }

    #[test]
    fn any_changed_bit_is_found(changes in prop::collection::vec((any::<Index>(), 0..8u8), 16)) {
        let sandbox = with_store();
        for (name, (at, bit)) in [KERNELS, MANIFEST].into_iter().cycle().zip(changes) {
            let (sound, mut bytes) = (sandbox.read(name), sandbox.read(name));
            // The mark at the start of a Parquet file is for other programs.
            *at.get_mut(&mut bytes[4..]) ^= 1u8 << bit;
            sandbox.write(name, bytes).refuses("out.parquet", 1, &["out.parquet"]);
            sandbox.write(name, sound);
        }
    }
}
