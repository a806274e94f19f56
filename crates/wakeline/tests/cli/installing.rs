//! What is installed beside the program: man pages, completions and the module file, each in the
//! real tool that reads it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::*;

/// Runs a script in the sandbox, which must succeed without a complaint.
#[track_caller]
fn shell(sandbox: &Sandbox, shell: &str, script: &str) -> String {
    let mut command = Command::new(shell);
    command.args(["-c", script]).current_dir(sandbox.path(".")).env_clear();
    command.env("PATH", "/usr/bin:/bin").env("HOME", sandbox.path("../home"));
    let output = command.output().unwrap_or_else(|error| panic!("{shell}: {error}; see .ci/run"));
    let outcome = Outcome::new(output).exits(0);
    assert_eq!(outcome.stderr, "", "{script}");
    outcome.stdout
}

fn commands(sandbox: &Sandbox) -> Vec<String> {
    let help = sandbox.run("--help").exits(0).stdout;
    let rows = help.lines().skip_while(|&line| line != "Commands:").skip(1);
    let rows = rows.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names = rows.filter_map(|line| line.split_whitespace().next());
    let names: Vec<_> = names.filter(|&name| name != "help").map(String::from).collect();
    assert!(names.len() > 15, "{help}");
    names
}

#[test]
fn every_command_has_a_man_page_with_all_its_options() {
    let sandbox = Sandbox::new();
    sandbox.write("man1/wakeline.1", "of an earlier version").run("manpages man1").exits(0);
    let page = |name: &str| {
        let script = format!(
            "mandoc -T ascii -O width=300 -W error man1/{name}.1 >page && sed 's/.\x08//g' page"
        );
        shell(&sandbox, "sh", &script)
    };
    let first = page("wakeline");
    for command in commands(&sandbox) {
        assert!(first.contains(&format!("wakeline-{command}(1)")), "{command}");
        let (page, help) =
            (page(&format!("wakeline-{command}")), sandbox.run(&format!("{command} --help")));
        let words = help.stdout.split(|letter: char| !letter.is_alphanumeric() && letter != '-');
        for option in words.filter(|word| word.starts_with("--")) {
            assert!(page.contains(option), "{option} is not in:\n{page}");
        }
    }
    let over_mpi = page("wakeline-mpi");
    assert!(over_mpi.contains("WAKELINE_MPI_LIBRARY") && over_mpi.contains("wakeline-stats(1)"));
    assert!(page("wakeline-demo").lines().any(|line| line.trim() == "wakeline demo"));
}

#[test]
fn man_pages_need_a_folder() {
    Sandbox::new().write("file", "").run("manpages file").exits(1).says(&["file", "help"]);
}

fn completing(shell_name: &str, script: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("_wakeline", sandbox.run(&format!("completions {shell_name}")).exits(0).stdout);
    shell(&sandbox, shell_name, script)
}

#[test]
fn bash_completes_an_option() {
    let script = "source ./_wakeline; COMP_WORDS=(wakeline convert --filter-n); COMP_CWORD=2
        _wakeline wakeline --filter-n convert; echo ${COMPREPLY[@]}";
    assert_eq!(completing("bash", script), "--filter-nvtx\n");
}

#[test]
fn fish_completes_an_option() {
    let offered =
        completing("fish", "source ./_wakeline; complete -C 'wakeline convert --filter-n'");
    assert!(offered.starts_with("--filter-nvtx\t"), "{offered}");
}

#[test]
fn zsh_finds_and_parses_its_completions() {
    let script = "fpath=($PWD $fpath); autoload compinit; compinit -uD
        autoload +X $_comps[wakeline] && functions _wakeline";
    assert!(completing("zsh", script).contains("--filter-nvtx"));
}

/// Debian's package conflicts with Lmod's, so it is only unpacked.
fn environment_modules() -> PathBuf {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("modulecmd.tcl");
    if !file.exists() {
        let script = "apt-get download environment-modules && dpkg -x *.deb . && cp usr/lib/*/modulecmd.tcl \"$0\"";
        let (work, mut unpack) = (tempfile::tempdir().unwrap(), Command::new("sh"));
        Outcome::new(unpack.current_dir(&work).args(["-c", script]).arg(&file).output().unwrap())
            .exits(0);
    }
    file
}

#[test]
fn the_module_file_finds_its_installation_and_unloads() {
    let modules = format!("tclsh {}", environment_modules().display());
    let text = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../contrib/modulefiles/wakeline"));
    let sandbox = Sandbox::new();
    sandbox.write("opt/share/modulefiles/wakeline/1.0", text.unwrap());
    let link = |to: &str, name: &str| std::os::unix::fs::symlink(to, sandbox.place(name)).unwrap();
    link(env!("CARGO_BIN_EXE_wakeline"), "opt/bin/wakeline");
    link("../../opt/share/modulefiles/wakeline/1.0", "site/wakeline/1.0");
    let prefix = sandbox.path("opt").canonicalize().unwrap().display().to_string();
    for tool in [&modules, "/usr/share/lmod/lmod/libexec/lmod"] {
        for (folder, before, after) in [
            ("opt/share/modulefiles", "", ""),
            ("site", "export MANPATH=/m", &format!("{prefix}/share/man:/m")),
        ] {
            let script = format!(
                "{before}\nexport MODULEPATH=$PWD/{folder}
                eval \"$({tool} bash load wakeline)\"; command -v wakeline; echo \"$MANPATH\"
                eval \"$({tool} bash unload wakeline)\"; echo $PATH"
            );
            let expected = format!("{prefix}/bin/wakeline\n{after}\n/usr/bin:/bin\n");
            assert_eq!(shell(&sandbox, "bash", &script), expected, "{tool}");
        }
    }
}
