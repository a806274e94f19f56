//! Records on another host through the user's own `ssh`, and brings the recording here.

use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use tempfile::{NamedTempFile, TempDir};
use wakeline_model::{Error, Result};
use wakeline_wire::MAGIC;

use crate::destination::{self, unwritable};

/// Clusters share their file systems, so our own folder and program are tried first. Each script is
/// one line without `!`, which every login shell passes on to `sh` as it is.
const RECORD: &str = concat!(
    r#"d=${TMPDIR:-/tmp}/$0; cd "$1" 2>/dev/null; p=$2; [ -x "$p" ] || p=wakeline; shift 2; "#,
    r#"mkdir -m 700 "$d" || exit; trap : INT; WAKELINE_REMOTE_OUTPUT=$d/run.wakeline "$p" "$@"; "#,
    r#"s=$?; rmdir "$d" 2>/dev/null; exit $s"#,
);
const SEND: &str = r#"cat "${TMPDIR:-/tmp}/$0"/run.wakeline/*.chunks 2>/dev/null"#;
const REMOVE: &str =
    r#"d=${TMPDIR:-/tmp}/$0; rm -f "$d"/run.wakeline/*.chunks; rmdir "$d"/run.wakeline "$d""#;

/// Tells the recorder on the other host that it is the one, and where to write.
pub const OUTPUT_VARIABLE: &str = "WAKELINE_REMOTE_OUTPUT";

pub struct Remote<'a> {
    host: &'a str,
    /// Of a folder in the host's temporary one.
    name: String,
    /// Holds the socket through which all commands share one login.
    sockets: Option<TempDir>,
}

/// Exact for any bytes, in a POSIX shell.
fn quoted(word: &OsStr) -> Vec<u8> {
    let pieces: Vec<_> = word.as_bytes().split(|&byte| byte == b'\'').collect();
    [&b"'"[..], &pieces.join(&br"'\''"[..]), b"'"].concat()
}

impl<'a> Remote<'a> {
    pub fn new(host: &'a str) -> Self {
        let name = format!("wakeline-{:016x}", RandomState::new().hash_one(std::process::id()));
        // A socket's path must be short, which $TMPDIR may not be.
        Self { host, name, sockets: tempfile::tempdir_in("/tmp").ok() }
    }

    fn ssh(&self, flag: &str) -> Command {
        let mut ssh = Command::new("ssh");
        if let Some(folder) = &self.sockets {
            let path = format!("ControlPath={}/ssh", folder.path().display());
            ssh.args(["-o", "ControlMaster=auto", "-o", "ControlPersist=10", "-o", &path]);
        }
        ssh.args([flag, "--", self.host]);
        ssh
    }

    fn script(&self, flag: &str, script: &str, words: &[OsString]) -> Command {
        let all = ["sh", "-c", script, &self.name]
            .map(OsStr::new)
            .into_iter()
            .chain(words.iter().map(|word| &**word));
        let mut ssh = self.ssh(flag);
        ssh.arg(OsString::from_vec(all.map(quoted).collect::<Vec<_>>().join(&b' ')));
        ssh
    }

    /// Runs `program` there with `arguments`, and puts what it has recorded in `output`.
    pub fn record(
        &self,
        program: &Path,
        arguments: &[OsString],
        output: &Path,
        replaces: bool,
    ) -> Result<ExitStatus> {
        if !replaces && output.symlink_metadata().is_ok() {
            return Err(destination::taken(output));
        }
        let beside =
            output.parent().filter(|folder| *folder != Path::new("")).unwrap_or(".".as_ref());
        let mut copy = tempfile::Builder::new()
            .prefix(".wakeline")
            .tempfile_in(beside)
            .map_err(|error| unwritable(output, error))?;

        let here = std::env::current_dir().unwrap_or_default();
        let words = [&[here.into(), program.into()], arguments].concat();
        // Only through a terminal does Ctrl-C reach the program.
        let flag =
            if io::stdin().is_terminal() && io::stdout().is_terminal() { "-t" } else { "-T" };
        let status = self.script(flag, RECORD, &words).status().map_err(|error| {
            Error::request(format!("cannot run ssh: {error}"), "install OpenSSH's client")
        })?;

        let (host, name) = (self.host, &self.name);
        if !self.fetch(&mut copy).map_err(|error| unwritable(output, error))? {
            return Err(Error::request(
                format!("no recording came from {host:?}; ssh ended with {status}"),
                format!(
                    "check `ssh {host} wakeline doctor`; what was recorded is in {name} in its temporary folder"
                ),
            ));
        }
        let file = destination::claim(output, None, host, replaces)?;
        let mode = file.metadata().map(|about| about.permissions());
        let moved = mode
            .and_then(|mode| copy.as_file().set_permissions(mode))
            .and_then(|()| Ok(copy.persist(&file)?));
        moved.map_err(|error| unwritable(&file, error))?;
        // If the connection was lost, the program may still be running.
        if status.code().is_some_and(|code| code != 255) {
            _ = self.script("-T", REMOVE, &[]).stdin(Stdio::null()).stdout(Stdio::null()).status();
        }
        Ok(status)
    }

    /// Gives whether the whole file came.
    fn fetch(&self, copy: &mut NamedTempFile) -> io::Result<bool> {
        let mut ssh =
            self.script("-T", SEND, &[]).stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
        let mut sent = BufReader::new(ssh.stdout.take().expect("it is piped"));
        // A login script may have printed a greeting, which cannot hold this byte.
        let copied = sent
            .skip_until(MAGIC[0])
            .and_then(|_| io::copy(&mut io::Read::chain(&MAGIC[..1], sent), copy));
        Ok(ssh.wait()?.success() & (copied? > 1))
    }
}
