"""The app's pages and guards, with studies run in this process."""

import io
import multiprocessing
import re
import shutil
import sys
import time
from html import unescape

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewrows import open_study
from fewrows.app.runner import Runner
from fewrows.app.shelf import Shelf
from fewrows.cli.app import main
from fewrows.study.options import fields_of
from fewrows.study.plan import Plan
from tests.app.in_process import admitted, client_of, fill, study_of, upload
from tests.cli.test_outcomes import cohort
from tests.study.test_frozen_folders import FROZEN

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    (tmp_path / "secret.txt").write_text("private", encoding="utf-8")
    (tmp_path / "studies").mkdir()
    return tmp_path / "studies"


@pytest.fixture
def stranger(root):
    return client_of(root)


@pytest.fixture
def client(stranger):
    return admitted(stranger)


def test_only_the_token_admits_and_it_moves_to_a_strict_cookie(stranger):
    assert [stranger.get(url).status_code for url in ("/", "/?token=", "/?token=é")] == [403] * 3
    entered = stranger.get("/?token=key")
    assert (entered.status_code, entered.location) == (302, "/")
    assert {"HttpOnly", "SameSite=Strict"} < set(entered.headers["Set-Cookie"].split("; "))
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


def test_an_error_never_says_the_reverse_of_a_tick_and_a_percentage_is_no_threshold(client):
    page = fill(client, upload(client, cohort("classes", 0)), target="y")
    refused = fill(client, page, by="sex", evaluate="no")
    assert "which unticking “Evaluation” skips" in refused.text
    refused = fill(client, page, threshold="20")
    assert re.search(r'id="threshold"[^>]*aria-invalid="true"', refused.text)


def test_a_mended_file_of_the_same_name_is_read_afresh(client):
    first = upload(client, cohort("classes", 0, 50))
    client.post(first.request.path.replace("/plan", "/delete"))
    second = upload(client, cohort("classes", 0, 70))
    assert second.request.path == first.request.path
    assert "70 rows" in second.text


def follow_up(n=80):
    table = cohort("time", 0, n).rename(columns={"y": "months"})
    return table.assign(alive=(table.pop("state") == "alive").astype(int))


def press_remedy(client, page):
    caution = re.search(r'name="caution" value="(\d+)"', page.text)[1]
    again = f"{page.request.path}again"
    return client.post(again, data={"caution": caution}, follow_redirects=True)


def test_the_class_of_interest_does_not_become_the_event_by_a_remedy(client):
    page = fill(client, upload(client, follow_up()), target="alive")
    page = fill(client, page, model="equation", repeats="1", run="")
    assert "Outcome: months; Status: alive" in page.text
    assert "AutoSurvival" not in page.text
    assert "Say which code is the event" in press_remedy(client, page).text


def test_answers_about_one_outcome_do_not_block_another(client):
    page = fill(client, upload(client, follow_up()), target="alive")
    assert "read as <strong>a number" in fill(client, page, outcome="number").text
    page = fill(client, fill(client, page, target="months"), event="alive")
    page = fill(client, page, positive="0", horizon="5")
    assert "read as <strong>a time" in page.text
    assert "read as <strong>a number" in fill(client, page, event="").text


def test_a_time_in_few_visits_with_blanks_for_no_event_is_settled_by_clicks(client):
    table = follow_up().assign(months=[3, 6, 12, 24] * 20)
    table["died"] = np.where(table.pop("alive"), "", "yes")
    page = fill(client, upload(client, table), target="months")
    assert "read as <strong>classes" in page.text
    page = fill(client, fill(client, page, event="died"), censored="blank")
    assert "read as <strong>a time" in page.text


def test_an_overruled_caution_can_be_heeded_after_all(client, root):
    table = follow_up()
    table["relapse_months"] = table.months.where(table.index % 3 > 0, table.months / 2)
    page = fill(client, fill(client, upload(client, table), target="months"), event="alive")
    page = fill(client, page, positive="0", model="equation", repeats="1", run="")
    plans = []
    for _ in range(2):
        page = press_remedy(client, page)
        plans.append(open_study(root / study_of(page)).plan)
    named = ("relapse_months",)
    assert [(plan.keep, plan.ignore) for plan in plans] == [(named, ()), ((), named)]
    assert "try 3 of 3" in page.text


def test_a_file_of_labels_stays_with_the_study_when_it_is_run_again(client, root):
    table = cohort("number", 0)
    labels = io.BytesIO(table[["sample", "y"]].to_csv(index=False).encode())
    page = fill(client, upload(client, table.drop(columns="y")), join=(labels, "my labels.csv"))
    page = fill(client, fill(client, page, target="y"), model="equation", evaluate="no", run="")
    page = fill(client, client.post(f"{page.request.path}again", follow_redirects=True), run="")
    assert open_study(root / study_of(page)).plan.join == "data/my labels.csv"
    assert "try 2 of 2" in page.text


@pytest.mark.parametrize("folder", sorted(FROZEN.iterdir()), ids=lambda folder: folder.name)
def test_a_released_folder_is_listed_shown_and_used(client, root, folder):
    shutil.copytree(folder, root / "old")
    verdict = open_study(folder).paragraphs[0][:40]
    assert verdict in unescape(client.get("/").text)
    page = client.get("/studies/old/")
    assert verdict in unescape(page.text)
    assert "manuscript" not in page.text
    table = (folder / "data" / "patients.csv").read_bytes()
    page = fill(client, upload(client, table, verb="predict", of="old"), run="")
    assert "main reasons" in page.text


def test_the_apps_first_folder_keeps_its_answers(client, root):
    shutil.copytree(FROZEN / "v1", root / "old")
    command = "fewrows fit data/patients.csv --target ill --positive 1 --id id --model equation"
    assert command in client.get("/studies/old/").text
    page = fill(client, client.post("/studies/old/again", follow_redirects=True), run="")
    assert open_study(root / study_of(page)).plan == open_study(root / "old").plan
    assert "try 2 of 2" in page.text


@pytest.mark.parametrize("name", ["app.json", "plan.json", "evaluation.json"])
@pytest.mark.parametrize("content", ['{"title": "t", "cre', '{"title": "t", "created": 5}', "[]"])
def test_a_study_with_a_damaged_file_is_listed_and_can_be_deleted(client, root, name, content):
    for copy in ("whole", "old"):
        shutil.copytree(FROZEN / "v1", root / copy)
    (root / "old" / name).write_text(content, encoding="utf-8")
    assert "/studies/old/" in client.get("/").text
    page = client.get("/studies/old/").text
    assert "/studies/old/delete" in page
    assert ("is damaged" if name == "evaluation.json" else "ROC AUC") in page


def test_a_folder_of_the_users_own_is_no_study(client, root):
    (root / "thesis").mkdir()
    (root / "thesis" / "report.html").touch()
    assert client.post("/studies/thesis/delete").status_code == 404


def test_the_app_starts_where_there_is_no_console(root, monkeypatch):
    monkeypatch.setattr("sys.stdout", None)
    monkeypatch.setattr("sys.stderr", None)
    monkeypatch.setattr("fewrows.app.launch.serve", lambda *_, announce: announce("Running"))
    with pytest.raises(SystemExit, match="0"):
        main(["app"])
    sys.stdout.close()
    sys.stderr.close()


@pytest.mark.journeys
def test_a_dying_worker_costs_only_its_run_and_quitting_spares_the_manuscript(root):
    table = cohort("classes", 0).to_csv(index=False).encode()
    others = set(multiprocessing.active_children())
    entry, runner = Shelf(root).add("t.csv", lambda p: p.write_bytes(table), "fit", None), Runner()
    problems = []
    try:
        for is_killed in (True, False):
            runner.submit(entry, Plan(target="y", model="equation", repeats=1, jobs=1, docx=True))
            while step := runner.step_of(entry):
                if is_killed and step.title == "Getting ready":
                    (worker,) = set(multiprocessing.active_children()) - others
                    worker.kill()
                    is_killed = False
                time.sleep(0.01)
            problems.append(Shelf(root).find(entry.name).record.problem)
        assert runner.is_at(entry)
    finally:
        runner.close()
    assert "The system stopped this study" in problems[0]
    assert Shelf(root).find(entry.name).record.problem is None
    assert {"report.html", "manuscript.docx"} <= {path.name for path in entry.folder.iterdir()}
