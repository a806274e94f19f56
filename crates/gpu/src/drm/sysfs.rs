//! Small files of which any may be missing, or fail to be read.

use std::fs;
use std::path::PathBuf;
use std::str::FromStr;

#[derive(Clone)]
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn below(&self, name: &str) -> Self {
        Self(self.0.join(name))
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    pub fn link_name(&self, name: &str) -> Option<String> {
        Some(fs::read_link(self.0.join(name)).ok()?.file_name()?.to_str()?.into())
    }

    pub fn bytes(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.0.join(name)).ok()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&self.bytes(name)?).trim().to_owned())
            .filter(|text| !text.is_empty())
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.text(name)?.parse().ok()
    }

    /// The first of these that can be read, divided by `per_unit`.
    pub fn scaled(&self, names: &[&str], per_unit: f64) -> Option<f64> {
        names.iter().find_map(|name| self.number::<i64>(name)).map(|value| value as f64 / per_unit)
    }
}

/// The rest of the line that begins with `key`.
pub fn value_of<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(key)).map(str::trim)
}
