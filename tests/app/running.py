"""The real app in a process of its own, and a browser to use it with."""

import re
import subprocess
import sys
from contextlib import contextmanager

from tests.browser import BROWSER

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def app_command(folder):
    return [sys.executable, "-u", "-m", "fewrows", "app", "--dir", str(folder), "--no-browser"]


@contextmanager
def running_app(folder):
    """Yield the process, and the address that it would open."""
    with subprocess.Popen(app_command(folder), stdout=subprocess.PIPE, encoding="utf-8") as app:
        try:
            yield app, re.search(r"http://\S+", app.stdout.readline())[0]
        finally:
            app.terminate()
            app.communicate(timeout=120)  # A process that outlived it would hold the pipe open.


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER, args=_QUIET)
        yield browser
        browser.close()


def drop(page, path):
    """Drop a file on the page, as from a file manager."""
    page.evaluate(
        """([name, bytes]) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
          document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        }""",
        [path.name, list(path.read_bytes())],
    )
