import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from program import run

QUIET = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        yield playwright.chromium.launch(
            executable_path=chromium, args=QUIET.split(), chromium_sandbox=os.geteuid() != 0
        )


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("request", lambda request: request.url.startswith(("data:", "http://127.")) or faults.append(request.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "drive.mkv"
    run("run", "demo", "--frames", 30, "--fps", 15, "--record", path)
    return path
