"""`wakeline view` in a notebook's cell."""

from __future__ import annotations

import atexit
import html
import os
import shutil
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from . import _display
from ._errors import RequestError, UsageError

if TYPE_CHECKING:
    from typing_extensions import Self

# A cell's frame outlives the object that showed it.
_running: set[Timeline] = set()


def _program() -> str:
    """The command of this very installation, whose folder need not be on PATH."""
    installed = metadata.distributions(name="wakeline")
    files = [file for distribution in installed for file in distribution.files or []]
    places = [Path(str(file.locate())) for file in files if file.match("bin/wakeline")]
    # `pip install --target` records a wrong place.
    places.append(Path(__file__).parent.parent / "bin/wakeline")
    found = next(filter(None, map(shutil.which, [*map(str, places), "wakeline"])), None)
    if found is None:
        raise RequestError("the wakeline command is missing\nhelp: install the wheel again")
    return found


def _hub_hosts() -> list[str]:
    names = ("JUPYTERHUB_PUBLIC_URL", "JUPYTERHUB_PUBLIC_HUB_URL", "JUPYTERHUB_HOST")
    return [host for name in names if (host := urlsplit(os.environ.get(name, "")).hostname)]


class Timeline:
    """A running viewer, which a notebook shows as a frame. It ends with `close` or with Python."""

    url: str
    """Its address on this machine, with the token."""

    def __init__(
        self, arguments: list[str], folder: str, proxy: str | bool, hosts: list[str], height: int
    ) -> None:
        prefix = os.environ.get("JUPYTERHUB_SERVICE_PREFIX") if proxy is True else proxy
        hosts = hosts + (_hub_hosts() if prefix else [])
        command = [_program(), "view", "--embedded", "--no-open", "--quiet", "--port=0"]
        command += [f"--allow-host={host}" for host in hosts]
        self._height, self._lacks_host = int(height), bool(prefix and not hosts)
        with tempfile.TemporaryFile() as said:
            # It ends when its input closes, so also if Python is killed. Its own session keeps
            # the interrupts of other cells away from it.
            self._server = subprocess.Popen(
                command + arguments,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=said,
                start_new_session=True,
            )
            _running.add(self)
            assert self._server.stdout
            try:
                with self._server.stdout as printed:
                    self.url = printed.readline().decode().strip()
                if not self.url:
                    error = UsageError if self._server.wait() == 2 else RequestError
                    said.seek(0)
                    raise error(
                        said.read().decode(errors="replace").removeprefix("error: ").strip()
                    )
            except BaseException:
                self.close()
                raise
        own = urlsplit(self.url)
        self._source = self.url
        if prefix:
            # Jupyter takes `token` for its own.
            self._source = f"{prefix.rstrip('/')}/proxy/{own.port}/?wakeline-{own.query}"

    @property
    def is_running(self) -> bool:
        """False once it was closed, or has failed to read the job."""
        return self in _running and self._server.poll() is None

    def close(self) -> None:
        """Stops the server."""
        if self in _running:
            self._release()
            self._server.wait()

    def _release(self) -> None:
        _running.discard(self)
        assert self._server.stdin
        self._server.stdin.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<wakeline.Timeline {f'at {self.url}' if self.is_running else 'that has ended'}>"

    def _repr_html_(self) -> str:
        if not self.is_running:
            return _display.block("", ["The timeline has ended. Call view() again."])
        source = html.escape(self._source)
        frame = (
            f'<iframe src="{source}" title="Timeline" allow="clipboard-write; fullscreen"'
            f' style="width:100%;height:{self._height}px;border:0"></iframe>'
            f'<small><a href="{source}" target="_blank" rel="noreferrer">Open in a tab</a></small>'
        )
        hint = 'If it refuses the host name, give the address bar\'s: view(allow_host="NAME").'
        return _display.block(frame, [hint] if self._lacks_host else [])


@atexit.register
def _close_all() -> None:
    for timeline in list(_running):
        timeline.close()


def _release_all() -> None:
    """A forked child's copy of a pipe would keep its server alive."""
    for timeline in list(_running):
        timeline._release()


os.register_at_fork(after_in_child=_release_all)
