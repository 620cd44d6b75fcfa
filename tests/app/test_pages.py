"""The app's pages and guards, with studies run in this process."""

import io
import multiprocessing
import re
import time
from contextlib import chdir
from html import unescape
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewrows.app.runner import Runner
from fewrows.app.server import create_app
from fewrows.app.shelf import MODEL_COPY, Shelf
from fewrows.study.jobs import run_into
from fewrows.study.observer import Observer
from fewrows.study.options import fields_of
from fewrows.study.plan import Plan
from tests.cli.test_outcomes import cohort

HERE = "http://127.0.0.1:8123"
SCRIPT = "<script>alert(1)</script>"


class AtOnce:
    """Stands in for the worker process."""

    def get_ready(self):
        pass

    def step_of(self, entry):
        return None

    def submit(self, entry, plan):
        with chdir(entry.folder):
            run_into(entry.folder, plan, entry.record.table, MODEL_COPY, Observer())


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    (tmp_path / "secret.txt").write_text("private", encoding="utf-8")
    (tmp_path / "studies").mkdir()
    return tmp_path / "studies"


@pytest.fixture
def stranger(root):
    app = create_app(root, AtOnce(), "key", 8123, lambda: None)
    app.config.update(SERVER_NAME="127.0.0.1:8123", TESTING=True)
    return app.test_client()


@pytest.fixture
def client(stranger):
    stranger.get("/?token=key")
    stranger.environ_base["HTTP_ORIGIN"] = HERE
    return stranger


def upload(client, table, name="t.csv", **fields):
    content = table if isinstance(table, bytes) else table.to_csv(index=False).encode()
    data = {"table": (io.BytesIO(content), name), **fields}
    return client.post("/upload", data=data, follow_redirects=True)


def test_only_the_token_admits_and_it_moves_to_a_strict_cookie(stranger):
    assert [stranger.get(url).status_code for url in ("/", "/?token=", "/?token=é")] == [403] * 3
    admitted = stranger.get("/?token=key")
    assert (admitted.status_code, admitted.location) == (302, "/")
    assert {"HttpOnly", "SameSite=Strict"} < set(admitted.headers["Set-Cookie"].split("; "))
    assert stranger.get("/").status_code == 200


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://127.0.0.1:9"}, {"Origin": "null"}, {"Host": "site.example:8123"}]
)
def test_another_site_changes_nothing(client, root, headers):
    assert client.post("/example/classes", headers=headers).status_code == 403
    assert not list(root.iterdir())


def test_no_path_outside_a_study_is_served(client, root):
    study = upload(client, cohort("classes", 0)).request.path.removesuffix("plan")
    (folder,) = root.iterdir()
    (folder / "link.txt").symlink_to(root.parent / "secret.txt")
    (root / "outside").symlink_to(root.parent)
    with client.get(f"{study}files/data/t.csv") as served:
        assert served.status_code == 200
    paths = [
        "../../secret.txt",
        "..%2F..%2Fsecret.txt",
        "link.txt",
        "a%00b",
        root.parent / "secret.txt",
    ]
    urls = [f"{study}files/{path}" for path in paths]
    for url in [*urls, "/studies/../files/secret.txt", "/studies/outside/files/secret.txt"]:
        assert client.get(url, follow_redirects=True).status_code == 404, url


@given(st.text(max_size=300))
def test_a_file_of_any_name_stays_in_its_study(tmp_path_factory, name):
    shelf = Shelf(tmp_path_factory.mktemp("shelf"))
    entry = shelf.add(name, lambda path: path.write_bytes(b"x"), "fit", None)
    assert (entry.folder / entry.record.table).resolve().parent == entry.folder.resolve() / "data"
    assert shelf.entries() == [entry]


def test_a_bad_file_gets_the_readers_message_and_leaves_nothing(client, root):
    refused = upload(client, b"", "empty.csv")
    assert "empty.csv is empty." in refused.text
    assert not list(root.iterdir())
    client.application.config["MAX_CONTENT_LENGTH"] = 100
    assert upload(client, cohort("classes", 0)).status_code == 413


def test_the_users_text_stays_text_on_every_page(client):
    table = cohort("classes", 0).rename(columns={"y": SCRIPT, "dose": f"{SCRIPT}2"})
    table[SCRIPT] = table[SCRIPT].replace("ill", f"{SCRIPT}3")
    pages = [upload(client, table, f"{SCRIPT}.csv")]
    plan, options = pages[0].request.path, {"target": SCRIPT, "model": "equation", "repeats": "1"}
    pages.append(client.post(plan, data=options, follow_redirects=True))
    pages.append(client.post(plan, data=options | {"run": ""}, follow_redirects=True))
    new = upload(client, table[:3], verb="predict", of=plan.split("/")[2])
    pages.append(
        client.post(new.request.path, data={"run": "", "explain": "yes"}, follow_redirects=True)
    )
    for page in [*pages, client.get("/")]:
        assert page.status_code == 200
        assert "alert(1)" in page.text
        assert "<script>" not in page.text


def test_the_form_has_every_option_that_fits_the_outcome_and_no_other(client):
    def controls(kind, **options):
        plan = upload(client, cohort(kind, 0)).request.path
        page = client.post(plan, data={"target": "y", **options}, follow_redirects=True).text
        return set(re.findall(r'<(?:input|select|textarea)[^>]* name="(\w+)"', page))

    classes, number = controls("classes"), controls("number")
    timed = controls("time", event="state", positive="dead")
    ordered = controls("ordered", outcome="ordered")
    options = {field.name for field in fields_of(Plan) if field.option.changes_result}
    assert options - classes - number - timed - ordered <= {"sheet", "join_sheet"}
    assert {"threshold", "positive"} <= classes - number
    assert "horizon" in timed - classes - number


def test_an_error_stands_at_its_field_and_in_the_forms_words(client):
    plan = upload(client, cohort("classes", 0)).request.path
    page = client.post(plan, data={"target": "y", "repeats": "x", "run": ""}, follow_redirects=True)
    assert re.search(r'id="repeats"[^>]*aria-invalid="true"', page.text)
    assert "“Repeats” must be a whole number" in unescape(page.text)


@pytest.mark.journeys
def test_a_worker_that_dies_costs_only_its_run(root):
    table = cohort("classes", 0).to_csv(index=False).encode()
    others = set(multiprocessing.active_children())
    entry, runner = Shelf(root).add("t.csv", lambda p: p.write_bytes(table), "fit", None), Runner()
    problems = []
    try:
        for is_killed in (True, False):
            runner.submit(entry, Plan(target="y", model="equation", evaluate=False))
            while step := runner.step_of(entry):
                if is_killed and step.title == "Getting ready":
                    (worker,) = set(multiprocessing.active_children()) - others
                    worker.kill()
                    is_killed = False
                time.sleep(0.01)
            runner.wait_for(entry)
            problems.append(Shelf(root).find(entry.name).record.problem)
    finally:
        runner.close()
    assert "The system stopped this study" in problems[0]
    assert problems[1] is None
    assert Path(entry.folder, "report.html").exists()
