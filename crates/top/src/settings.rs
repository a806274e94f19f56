//! What F12 saves. The file is a stored format: a new key or value needs a new version.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use serde::{Deserialize, Serialize};
use wakeline_model::text::one_line;
use wakeline_model::{Error, Result};

use crate::column::Column;
use crate::metric::Metric;

const VERSION: u32 = 1;
const LARGEST_FILE: u64 = 64 << 10;
pub const INTERVALS_MS: std::ops::RangeInclusive<u32> = 1..=3_600_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub version: u32,
    pub interval_ms: u32,
    pub view: View,
    pub layout: Layout,
    pub color: bool,
    pub ascii: bool,
    pub mouse: bool,
    pub fahrenheit: bool,
    /// Whether cards also give the bus, the driver and the UUID.
    pub details: bool,
    /// How long the compute view shows an encoder or decoder after its last work; if negative,
    /// always.
    pub codec_seconds: i32,
    /// By UUID.
    pub hidden_gpus: BTreeSet<String>,
    pub plots: bool,
    pub plot_metrics: BTreeSet<Metric>,
    pub plot_seconds: u32,
    pub plot_reversed: bool,
    pub processes: bool,
    pub hidden_columns: BTreeSet<Column>,
    pub sort_by: Column,
    pub sort_descending: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum View {
    Compute,
    Graphics,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// A card for each device if all fit, or else rows.
    Auto,
    Cards,
    Rows,
}

impl View {
    pub(crate) fn gauges(self) -> &'static [Metric] {
        use Metric::*;
        match self {
            Self::Compute => &[Utilization, Memory, Clock, Power, Temperature, Fan],
            Self::Graphics => {
                &[Utilization, Memory, MemoryUtilization, Encoder, Decoder, Power, Temperature]
            }
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            interval_ms: 1000,
            view: View::Compute,
            layout: Layout::Auto,
            color: true,
            ascii: false,
            mouse: true,
            fahrenheit: false,
            details: false,
            codec_seconds: 30,
            hidden_gpus: BTreeSet::new(),
            plots: true,
            plot_metrics: [Metric::Utilization, Metric::Memory].into(),
            plot_seconds: 60,
            plot_reversed: false,
            processes: true,
            hidden_columns: BTreeSet::new(),
            sort_by: Column::Memory,
            sort_descending: true,
        }
    }
}

impl Settings {
    pub fn default_path() -> Option<PathBuf> {
        let folder = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let config = folder("XDG_CONFIG_HOME").or_else(|| Some(folder("HOME")?.join(".config")));
        Some(config?.join("wakeline/top.toml"))
    }

    pub fn interval(&self) -> Duration {
        Duration::from_millis(self.interval_ms.into())
    }

    /// The defaults if there is no such file.
    pub fn load(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        match fs::File::open(path).and_then(|f| f.take(LARGEST_FILE + 1).read_to_end(&mut bytes)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            read => read.map_err(|error| Error::unreadable(path, &error))?,
        };
        let remedy = "correct it, remove it, or name another file with --config-file";
        Self::parse(&bytes).map_err(|cause| Error::input(path, cause, remedy))
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        if bytes.len() as u64 > LARGEST_FILE {
            return Err("is over 64 KiB, too large to hold settings".into());
        }
        let text = str::from_utf8(bytes).map_err(|_| "is not UTF-8 text")?;
        let explain = |error: toml::de::Error| {
            let before = &bytes[..error.span().map_or(0, |span| span.start.min(bytes.len()))];
            let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
            format!("has bad settings in line {line}: {}", one_line(error.message()))
        };
        let version = toml::from_str::<Versioned>(text).map_err(explain)?.version;
        if let Some(version) = version.filter(|&version| version != VERSION) {
            return Err(format!(
                "has settings of version {version}; this wakeline reads {VERSION}"
            ));
        }
        let settings: Self = toml::from_str(text).map_err(explain)?;
        if !INTERVALS_MS.contains(&settings.interval_ms) {
            return Err("has an interval_ms outside 1 to 3600000".into());
        }
        if !(1..=86_400).contains(&settings.plot_seconds) {
            return Err("has a plot_seconds outside 1 to 86400".into());
        }
        Ok(settings)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        // A link into a folder of dotfiles stays a link.
        let target = path.canonicalize().or_else(|_| std::path::absolute(path));
        let written = target.and_then(|target| {
            if target.metadata().is_ok_and(|found| !found.is_file()) {
                return Err(io::Error::other("it is not a plain file"));
            }
            let folder = target.parent().unwrap_or(&target);
            fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder).map_err(|error| error.kind())?;
            file.write_all(toml::to_string(self).map_err(io::Error::other)?.as_bytes())?;
            file.persist(&target).map(drop).map_err(|refused| refused.error)
        });
        let remedy = "name another file with --config-file";
        written.map_err(|source| Error::Io { action: "write", path: path.into(), source, remedy })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Never edit the fixture: users have files like it.
    #[test]
    fn version_1_is_read_and_written_as_it_was_first_saved() {
        let text = include_str!("../fixtures/settings-v1.toml");
        let expected = Settings {
            version: 1,
            interval_ms: 500,
            view: View::Graphics,
            layout: Layout::Rows,
            color: false,
            ascii: true,
            mouse: false,
            fahrenheit: true,
            details: true,
            codec_seconds: -1,
            hidden_gpus: ["GPU-1".into()].into(),
            plots: false,
            plot_metrics: Metric::ALL.into(),
            plot_seconds: 300,
            plot_reversed: true,
            processes: false,
            hidden_columns: Column::ALL.into(),
            sort_by: Column::HostMemory,
            sort_descending: false,
        };
        assert_eq!(Settings::parse(text.as_bytes()).unwrap(), expected);
        assert_eq!(toml::to_string(&expected).unwrap(), text);
    }

    #[test]
    fn bad_files_are_refused_with_the_cause() {
        let deep = format!("view = {}", "[".repeat(20_000));
        for (text, cause) in [
            ("version = 2\nnew = 1", "version 2"),
            ("\ncolour = true", "line 2: unknown field `colour`"),
            ("view = \"\\u001b[2J\"", r"\u{1b}[2J"),
            ("interval_ms = 0", "interval_ms outside"),
            ("plot_seconds = 0", "plot_seconds outside"),
            (&"#".repeat(70_000), "too large"),
            (&deep, "line 1"),
        ] {
            let said = Settings::parse(text.as_bytes()).unwrap_err();
            assert!(said.contains(cause), "{said}");
        }
    }
}
