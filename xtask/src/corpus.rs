//! The folder of published traces, and the tools beside it. Both are only read.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{process, workspace};

pub struct Corpus(PathBuf);

impl Corpus {
    pub fn default_folder() -> PathBuf {
        workspace::root().join("../shared/traces")
    }

    pub fn open(folder: &Path) -> Result<Self> {
        ensure!(
            folder.join("nsys").is_dir(),
            "{folder:?} has no folder `nsys`\nhelp: name the corpus with --corpus"
        );
        Ok(Self(folder.canonicalize()?))
    }

    /// Every `nsys/*/*.sqlite.xz`, as names like `cloverleaf/cloverleaf`.
    pub fn export_names(&self) -> Result<Vec<String>> {
        let root = self.0.join("nsys");
        let mut names = Vec::new();
        for folder in list(&root)?.iter().filter(|path| path.is_dir()) {
            for file in list(folder)? {
                let name = file.strip_prefix(&root)?.to_string_lossy();
                names.extend(name.strip_suffix(".sqlite.xz").map(str::to_owned));
            }
        }
        ensure!(!names.is_empty(), "{root:?} holds no exports");
        Ok(names)
    }

    /// Every `nsys/*/published/*`.
    pub fn published_outputs(&self) -> Result<Vec<PathBuf>> {
        let folders = list(&self.0.join("nsys"))?.into_iter().map(|path| path.join("published"));
        let files = folders.filter(|path| path.is_dir()).map(|path| list(&path));
        let files = files.collect::<Result<Vec<_>>>()?.concat();
        ensure!(!files.is_empty(), "{:?} holds no published outputs", self.0);
        Ok(files)
    }

    /// Every `paraver/*/*.prv`, plain or compressed.
    pub fn paraver_traces(&self) -> Result<Vec<PathBuf>> {
        let folders = list(&self.0.join("paraver"))?;
        let files = folders.iter().filter(|path| path.is_dir()).map(|path| list(path));
        let mut files = files.collect::<Result<Vec<_>>>()?.concat();
        files.retain(|path| path.to_string_lossy().trim_end_matches(".gz").ends_with(".prv"));
        ensure!(!files.is_empty(), "{:?} holds no Paraver traces", self.0);
        Ok(files)
    }

    /// Every `otf2/*/traces.otf2`.
    pub fn otf2_archives(&self) -> Result<Vec<PathBuf>> {
        let mut anchors = list(&self.0.join("otf2"))?;
        anchors.iter_mut().for_each(|folder| folder.push("traces.otf2"));
        anchors.retain(|anchor| anchor.is_file());
        ensure!(!anchors.is_empty(), "{:?} holds no OTF2 archives", self.0);
        Ok(anchors)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn export(&self, name: &str) -> PathBuf {
        self.0.join(format!("nsys/{name}.sqlite.xz"))
    }

    pub fn tool(&self, name: &str) -> Result<PathBuf> {
        let path = self.0.join("../tools").join(name);
        path.canonicalize().with_context(|| format!("cannot find {path:?}"))
    }

    /// Grows a real report into one export per rank, one of them slower by a factor if asked.
    pub fn scale(
        &self,
        events_per_rank: u64,
        ranks: u64,
        slow: Option<(u64, f64)>,
        folder: &Path,
    ) -> Result<()> {
        let mut command = Command::new("python3");
        command.arg(self.tool("scale-trace")?).arg(self.export("torch-2gpu-nccl/before"));
        command.arg(folder).arg(format!("--events={events_per_rank}"));
        command.args(slow.map(|(rank, factor)| format!("--slow-rank={rank}:{factor}")));
        process::run(command.arg(format!("--ranks={ranks}"))).map(drop)
    }
}

/// Unpacks `x.xz` to `folder/x`.
pub fn unpack(packed: &Path, folder: &Path) -> Result<()> {
    let plain = folder.join(packed.file_stem().context("an export has no name")?);
    let copy = || {
        let mut input = lzma_rust2::XzReader::new(BufReader::new(File::open(packed)?), true);
        io::copy(&mut input, &mut File::create(&plain)?)
    };
    copy().map(drop).with_context(|| format!("cannot unpack {packed:?}"))
}

/// The entries of a folder, in name order.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {folder:?}"))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
