"""Running a script on pages in Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

# Chrome comes first because Ubuntu's chromium has no usable sandbox on GitHub's runners.
BROWSER = next(
    filter(None, map(shutil.which, ["google-chrome", "chromium", "chromium-browser"])), ""
)
needs_browser = pytest.mark.skipif(not BROWSER, reason="needs Chromium on PATH")

_ON_LOAD = """
onload = () => {
  document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(measure));
};
"""


def measure_pages(script, pages, folder):
    """Return what the script's ``measure(frame, index)`` gives for each (source, width).

    A headless window cannot be as narrow as a phone, so each page is put in a frame.
    """
    frames = "".join(
        f'<iframe width={width} height=700 srcdoc="{html.escape(source)}"></iframe>'
        for source, width in pages
    )
    harness = folder / "harness.html"
    harness.write_text(f"<meta charset=utf-8><script>{script}{_ON_LOAD}</script>{frames}", "utf-8")
    dom = open_in_browser(harness, "--dump-dom")
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))


def open_in_browser(page, *options):
    """Return what Chromium prints for a file. Its profile goes beside that file."""
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--hide-scrollbars"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        f"--user-data-dir={page.parent / 'profile'}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium refuses to start as root otherwise.
    command = [BROWSER, *flags, *options, page.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120)
    return done.stdout
