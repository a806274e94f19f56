"""The example notebook, run by a real JupyterLab in Chromium."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

NOTEBOOK = Path(__file__).parent.parent / "examples/tour.ipynb"
COLOURS = """canvas => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const isColoured = (at) => Math.abs(data[at] - data[at + 2]) > 60;
    return data.filter((_, at) => at % 4 == 0 && isColoured(at)).length / (data.length / 4);
}"""


@contextmanager
def jupyter(folder: Path, host: str, prefix: str, variables: dict[str, str]) -> Iterator[str]:
    """Gives the notebook's URL. The server keeps all its state in `folder`."""
    token, state = secrets.token_hex(16), folder / "state"
    places = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    variables = variables | dict.fromkeys(places, str(state)) | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--port=0"]
    command += ["--ip=127.0.0.1", f"--ServerApp.base_url={prefix}", "--expose-app-in-browser"]
    command += [f"--ServerApp.local_hostnames={host}", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.news_url=None", "--ServerApp.log_level=WARN"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with subprocess.Popen(command, cwd=folder, env=os.environ | variables) as server:
        try:
            about = state / f"jpserver-{server.pid}.json"
            while not (about.exists() and about.read_text().endswith("}")):
                assert server.poll() is None
                time.sleep(0.1)
            port = json.loads(about.read_text())["port"]
            yield f"http://{host}:{port}{prefix}lab/tree/{NOTEBOOK.name}?token={token}"
        finally:
            server.terminate()


@pytest.mark.parametrize("is_hub", [False, True])
def test_every_cell_runs_and_the_timeline_draws(is_hub: bool, tmp_path: Path) -> None:
    shutil.copy(NOTEBOOK, tmp_path)
    host, prefix = ("hub.test", "/user/me/") if is_hub else ("localhost", "/")
    hub = {"JUPYTERHUB_SERVICE_PREFIX": prefix, "JUPYTERHUB_PUBLIC_URL": f"http://{host}{prefix}"}
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "no chromium is on PATH; install it, or set CHROMIUM"
    flags = ["--no-proxy-server", "--host-resolver-rules=MAP hub.test 127.0.0.1"]
    with jupyter(tmp_path, host, prefix, hub if is_hub else {}) as url, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=flags)
        # Tall enough for JupyterLab to draw every cell.
        page = browser.new_page(viewport={"width": 1300, "height": 6000})
        page.set_default_timeout(120_000)
        page.goto(url)
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        page.wait_for_function(f"{kernel}?.connectionStatus == 'connected'")
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        assert page.locator("[data-mime-type$='jupyter.stderr']").all_inner_texts() == []
        outputs = page.locator(".jp-OutputArea-output")
        expect(outputs.locator("td").filter(has_text="conv2d_backward").first).to_be_visible()
        expect(outputs.locator("pre").filter(has_text="synthetic02").first).to_be_visible()

        frame = outputs.locator("iframe")
        assert str(frame.get_attribute("src")).startswith(
            f"{prefix}proxy/" if is_hub else "http://127"
        )
        frame.scroll_into_view_if_needed()
        canvas = frame.content_frame.locator("canvas.timeline")
        for _ in range(1000):
            if (coloured := canvas.evaluate(COLOURS)) > 0.05:
                break
            page.wait_for_timeout(100)
        page.screenshot(path=tmp_path / "notebook.png")
        assert coloured > 0.05
        browser.close()
