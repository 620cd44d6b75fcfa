"""The app without a server, a worker process or a browser."""

import io
from contextlib import chdir

import lxml.html
from werkzeug.datastructures import MultiDict

from fewrows.app.server import create_app
from fewrows.app.shelf import MODEL_COPY
from fewrows.core.errors import InputError
from fewrows.study.jobs import run_into
from fewrows.study.observer import Observer


class AtOnce:
    """Stands in for the runner. It writes no manuscript."""

    def get_ready(self):
        pass

    def step_of(self, entry):
        return None

    def is_at(self, entry):
        return False

    def cancel(self, entry):
        pass

    def submit(self, entry, plan):
        try:
            with chdir(entry.folder):
                run_into(entry.folder, plan, entry.record.table, MODEL_COPY, Observer())
        except InputError as error:
            entry.changed(problem=str(error))


def client_of(root):
    app = create_app(root, AtOnce(), "key", 8123, lambda: None)
    app.config.update(SERVER_NAME="127.0.0.1:8123", TESTING=True)
    return app.test_client()


def admitted(client):
    client.get("/?token=key")
    client.environ_base["HTTP_ORIGIN"] = "http://127.0.0.1:8123"
    return client


def upload(client, table, name="t.csv", **fields):
    content = table if isinstance(table, bytes) else table.to_csv(index=False).encode()
    data = {"table": (io.BytesIO(content), name), **fields}
    return client.post("/upload", data=data, follow_redirects=True)


def fill(client, page, **answers):
    """Send the page's form as a browser would, with answers that the page must offer."""
    form = lxml.html.fromstring(page.text).get_element_by_id("plan")
    data = MultiDict(form.form_values())
    if data.get("header_row") == "on":  # lxml takes an empty value for none at all.
        del data["header_row"]
    for name, value in answers.items():
        controls = form.xpath(".//*[@name=$name]", name=name)
        assert controls, f"The form does not ask for {name}."
        offered = [v for c in controls for v in c.xpath("self::input[@id]/@value | option/@value")]
        assert len(offered) < 2 or value in offered, f"{name} cannot be {value}."
        data[name] = value
    return client.post(page.request.path, data=data, follow_redirects=True)


def study_of(page):
    """Return the name of the folder that a page is about."""
    return page.request.path.split("/")[2]
