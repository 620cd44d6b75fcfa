"""Following the worked studies and the gallery as a reader would. `make pictures` redraws them.

A page's ``python`` blocks and the commands of its ``sh`` blocks run in order, in one folder. Each
of its pictures is then one of these:

- ``![...](x.svg "ROC curve, in run/report.html")``: the chart of that title in that report;
- ``![...](x.png "First row of new.csv, in run/calculator.html")``: the calculator, filled in;
- ``![...](x.png)``: the file of that name, if the page's own code saves one.

The README's picture of the app, and the manual's of the report, are of the app's first example.
"""

import csv
import html
import json
import re
import shlex
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.app.running import chromium, running_app
from tests.browser import BROWSER, open_in_browser
from tests.pictures import with_text

DOCS = Path(__file__).parents[1] / "docs"
WORKED_PAGES = [*sorted(DOCS.glob("studies/*.md")), DOCS / "gallery.md"]

_BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_PICTURE = re.compile(r'!\[[^]]*]\((\S+)(?: "(.+), in (\S+)")?\)')
_SVG_START = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="350" style="background: #fff" '
    'font-family="Helvetica, Arial, sans-serif" stroke-linejoin="round"'
)
_FILL_IN = """
for (const {control, textContent} of document.querySelectorAll("label")) {
  const option = [...(control.options ?? [])].find(({text}) => text == row[textContent]);
  control.value = option ? option.value : row[textContent];
}
document.querySelector("form").dispatchEvent(new Event("input"));
document.querySelector("#date").remove();
document.title = document.body.innerText;
"""


def follow(page):
    """Run a page in the current folder, and return what its commands printed, on one line."""
    namespace, printed = {}, []
    for language, block in _BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(block, str(page), "exec"), namespace)
        else:
            printed += map(_run, block.replace("\\\n", " ").splitlines())
    return " ".join(" ".join(printed).split())


def _run(command):
    words = [sys.executable, "-X", "utf8", "-m", *shlex.split(command)]
    return subprocess.run(words, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def pictures(page):
    """Yield the path and the fresh content of each picture of a page that was just followed."""
    for link, title, source in _PICTURE.findall(page.read_text("utf-8")):
        path = (page.parent / link).resolve()
        if path.suffix == ".svg":
            yield path, _chart(title, Path(source))
        elif source and BROWSER:
            yield path, _calculator(Path(title.split()[-1]), Path(source))
        elif Path(path.name).exists():
            yield path, Path(path.name).read_bytes()


def _chart(title, report):
    pattern = rf'aria-label="{re.escape(title)}"><svg class="chart"(.*?)</div>'
    found = re.search(pattern, report.read_text("utf-8"), re.DOTALL)
    assert found, f"{report} has no chart called {title!r}."
    return f"{_SVG_START}{found[1]}\n".encode()


def _calculator(table, calculator):
    row = next(csv.DictReader(table.read_text("utf-8").splitlines()))
    script = f"<script>const row = {json.dumps(row)};{_FILL_IN}</script>"
    filled, picture = Path("filled.html").resolve(), Path("filled.png").resolve()
    filled.write_text(calculator.read_text("utf-8") + script, "utf-8")
    open_in_browser(filled, f"--screenshot={picture}", "--window-size=860,680")
    shown = re.search("<title>(.*?)</title>", open_in_browser(filled, "--dump-dom"), re.DOTALL)[1]
    return with_text(picture.read_bytes(), " ".join(html.unescape(shown).split()))


def redraw(page):
    with TemporaryDirectory() as folder, chdir(folder):
        print(follow(page))
        for path, content in pictures(page):
            path.write_bytes(content)


def redraw_the_app():
    with TemporaryDirectory() as folder, running_app(folder) as (_, address), chromium() as browser:
        page = browser.new_page(viewport={"width": 1100, "height": 720})
        page.set_default_timeout(600_000)  # A first run compiles.
        page.goto(address)
        page.get_by_role("button", name="A diagnosis").click()
        page.locator("#run").click()
        page.locator(".downloads").wait_for()
        page.screenshot(path=DOCS / "images/app.png")
        page.get_by_role("link", name="Read the report").click()
        page.wait_for_url("**/report.html")
        page.screenshot(path=DOCS / "images/report.png")


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or WORKED_PAGES:
        redraw(page)
    if not sys.argv[1:]:
        redraw_the_app()
