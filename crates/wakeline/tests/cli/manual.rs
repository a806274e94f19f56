//! The manual's links lead somewhere, and its map of the tree is whole.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// The files with one of these endings, but none that a build made.
fn below(folder: &Path, endings: &[&str]) -> Vec<PathBuf> {
    let is_made =
        |path: &PathBuf| ["target", "node_modules", "build"].iter().any(|it| path.ends_with(it));
    let kept = entries(folder).into_iter().filter(|path| !is_made(path));
    let all = kept.flat_map(|path| if path.is_dir() { below(&path, endings) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|end| endings.iter().any(|it| end == *it)))
        .collect()
}

pub fn pages() -> Vec<PathBuf> {
    [below(&root().join("docs"), &["md"]), vec![root().join("README.md")]].concat()
}

/// Without its blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// As GitHub makes them.
fn anchors(page: &Path) -> Vec<String> {
    let slug = |heading: &str| {
        let text = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        text.chars().filter(|&c| c.is_alphanumeric() || "-_".contains(c)).collect()
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(slug).collect()
}

/// Each with the file and the anchor that it names.
fn links(page: &Path) -> Vec<(PathBuf, String)> {
    let text = prose(page);
    let targets = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
    let resolve = |target: &str| {
        let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
        (if file.is_empty() { page.into() } else { page.with_file_name(file) }, anchor.into())
    };
    targets.filter(|target| !target.contains("://")).map(resolve).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (mut count, mut faults) = (0, Vec::new());
    for page in pages() {
        for (file, anchor) in links(&page) {
            count += 1;
            let fitting = || anchors(&file).iter().filter(|own| **own == anchor).count();
            if !file.exists() || (!anchor.is_empty() && fitting() != 1) {
                faults.push(format!("{}: {}#{anchor}", page.display(), file.display()));
            }
        }
    }
    assert!(faults.is_empty() && count > 100, "of {count}:\n{}", faults.join("\n"));
}

#[test]
fn the_readme_links_to_every_page() {
    let linked = links(&root().join("README.md")).into_iter().map(|(file, _)| file);
    let linked: BTreeSet<_> = linked.collect();
    let mut lost = below(&root().join("docs"), &["md"]);
    lost.retain(|page| !linked.contains(page));
    assert!(lost.is_empty(), "{lost:?}");
}

#[test]
fn the_pages_that_the_code_names_exist() {
    let folders = ["crates", "probes", "xtask", "web"].map(|name| root().join(name));
    let mut named = 0;
    for file in folders.iter().flat_map(|folder| below(folder, &["rs", "ts", "sql", "py"])) {
        let text = fs::read_to_string(&file).unwrap();
        for (at, _) in text.match_indices("docs/") {
            let mut words = text[at..].split(|c: char| !c.is_alphanumeric() && !"/.-".contains(c));
            let page = words.next().unwrap().trim_end_matches('.');
            if page.ends_with(".md") {
                assert!(root().join(page).is_file(), "{file:?} names {page}");
                named += 1;
            }
        }
    }
    assert!(named > 20);
}

#[test]
fn the_architecture_lists_the_folders_of_the_tree() {
    let text = prose(&root().join("docs/architecture.md"));
    let rows = text.lines().skip_while(|line| !line.starts_with("| Folder |"));
    let cells =
        rows.take_while(|line| line.starts_with('|')).map(|row| row.split('|').nth(1).unwrap());
    let listed: BTreeSet<_> = cells
        .flat_map(|cell| cell.split('`').skip(1).step_by(2))
        .map(|name| root().join(name))
        .collect();
    // A checkout holds other folders too, such as `target` and what `demo` writes.
    let has_code = |folder: &PathBuf| {
        ["Cargo.toml", "package.json", "pyproject.toml"]
            .iter()
            .any(|name| folder.join(name).exists())
    };
    let places = [root(), root().join("crates"), root().join("probes")];
    let packages = places.iter().flat_map(|place| entries(place)).filter(has_code);
    let lacking: Vec<_> = packages.filter(|folder| !listed.contains(folder)).collect();
    let gone: Vec<_> = listed.iter().filter(|folder| !folder.exists()).collect();
    assert!(lacking.is_empty() && gone.is_empty(), "not listed: {lacking:?}; gone: {gone:?}");
}
