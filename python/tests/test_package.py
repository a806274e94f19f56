"""The wheel: its command and its types."""

import subprocess
import sys
from importlib import metadata
from pathlib import Path

import wakeline
from command import PROGRAM, demo, run, same_report

ROOT = Path(__file__).parent.parent


def test_it_is_one_wheel_for_every_python_from_3_10() -> None:
    distribution = metadata.distribution("wakeline")
    assert "Tag: cp310-abi3-" in str(distribution.read_text("WHEEL"))
    assert all("extra ==" in need for need in distribution.requires or [])
    assert Path(wakeline.__file__).with_name("py.typed").exists()
    assert run("--version") == f"wakeline {wakeline.__version__}\n"


def test_a_recorded_program_gets_nothing_from_python(tmp_path: Path) -> None:
    assert PROGRAM.read_bytes().startswith(b"\x7fELF")
    program = ["grep", "SigIgn", "/proc/self/status"]
    plain = subprocess.check_output(program, text=True)
    assert run("record", "--trace=osrt", "-o", tmp_path / "run", "--", *program) == plain
    recording = tmp_path / "run.wakeline"
    report = same_report(wakeline.open(recording).verdict, "verdict", recording)
    assert report and "hot_spots" in report.data


def test_the_manual_s_example_runs(tmp_path: Path) -> None:
    example = (ROOT.parent / "docs/python.md").read_text().split("```python")[1].split("```")[0]
    demo(tmp_path / "wakeline-demo", 8, 10)
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True)
    assert "['synthetic02']" in printed


def test_the_types_are_sound_and_match_the_module(tmp_path: Path) -> None:
    (config := tmp_path / "mypy.ini").write_text(
        "[mypy]\nstrict = True\n[mypy-pyarrow.*]\nignore_missing_imports = True\n"
        "[mypy-maturin]\nfollow_untyped_imports = True\n"
    )
    sources = [str(ROOT / name) for name in ("wakeline", "backend", "tests")]
    for words in (
        ["mypy", f"--config-file={config}", *sources],
        ["mypy.stubtest", f"--mypy-config-file={config}", "wakeline._native"],
    ):
        subprocess.run([sys.executable, "-m", *words], cwd=tmp_path, check=True)
