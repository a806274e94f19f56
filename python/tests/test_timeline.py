"""The viewer's life: it ends when it is closed or Python is gone, and not before."""

import os
import signal
import subprocess
import sys
import time
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import wakeline


def get(url: str, host: str = "localhost") -> HTTPResponse:
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    connection.request("GET", f"/?{parts.query}", headers={"Host": host, "Connection": "close"})
    with connection.getresponse() as response:
        return response


def test_it_needs_its_token_and_ends_when_closed(job: wakeline.Job) -> None:
    with job.view() as timeline:
        assert job.view() is timeline
        assert get(timeline.url).status == 200
        assert get(timeline.url.split("?")[0]).status == 403
        assert get(timeline.url, "hub.test").status == 403
    assert not timeline.is_running and "iframe" not in timeline._repr_html_()
    with pytest.raises(ConnectionRefusedError):
        get(timeline.url)
    with job.view() as again:
        assert again.is_running


def test_the_frame_follows_the_hub(small: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/me/")
    job = wakeline.open(small)
    with job.view() as unnamed, job.view(allow_host="hub.test") as named:
        assert 'src="/user/me/proxy/' in unnamed._repr_html_()
        assert "allow_host" in unnamed._repr_html_() and "allow_host" not in named._repr_html_()
        assert [get(it.url, "hub.test").status for it in (unnamed, named)] == [403, 200]
    with job.view(proxy=False) as direct, job.view(proxy="/") as local:
        assert f'src="{direct.url}"' in direct._repr_html_()
        assert 'src="/proxy/' in local._repr_html_()


def test_it_outlives_an_interrupt_but_not_a_killed_kernel(small: Path) -> None:
    script = """if True:
        import os, signal, sys, wakeline
        signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
        url = wakeline.open(sys.argv[1]).view().url
        if os.fork() == 0:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            print(url, flush=True)
        sys.stdin.read()
    """
    command, pipe = [sys.executable, "-c", script, str(small)], subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, text=True, start_new_session=True
    ) as kernel:
        assert kernel.stdout
        url = kernel.stdout.readline().strip()
        os.killpg(kernel.pid, signal.SIGINT)
        assert kernel.stdout.readline() == "interrupted\n"
        assert get(url).status == 200
        kernel.kill()
        # Its forked child is still there.
        with pytest.raises(ConnectionError):
            while get(url):
                time.sleep(0.05)
