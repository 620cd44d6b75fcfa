"""Starting the app, finding one that already runs, and the desktop's shortcut."""

import json
import secrets
import sys
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from socket import create_server as listen
from threading import Event, Thread

from platformdirs import user_documents_path

from fewrows.app.guard import proof_of
from fewrows.core.command_line import command_line
from fewrows.core.errors import InputError

_LOOPBACK = "127.0.0.1"
_RUNNING = ".running.json"


def serve(
    root: Path | None, port: int | None, browser: bool, announce: Callable[[str], None]
) -> None:
    """Serve until the user quits, unless an app already serves this folder."""
    root = (root or user_documents_path() / "fewrows").resolve()
    root.mkdir(parents=True, exist_ok=True)

    def open_at(port: int, token: str) -> None:
        address = f"http://{_LOOPBACK}:{port}/?token={token}"
        announce(f"fewrows is running at {address}")
        if browser:  # A browser in the terminal returns only once it is closed.
            Thread(target=webbrowser.open, args=(address,)).start()

    if running := _running_app(root):
        open_at(*running)
        return
    try:
        socket = listen((_LOOPBACK, port or 0))
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used ({error.strerror}). Leave out --port."
        ) from None

    from waitress import create_server

    from fewrows.app.runner import Runner

    port, token, quit_asked = socket.getsockname()[1], secrets.token_urlsafe(32), Event()
    with closing(Runner()) as runner:  # First, so that both processes import at once.
        from fewrows.app.server import create_app

        app = create_app(root, runner, token, port, quit_asked.set)
        limit = app.config["MAX_CONTENT_LENGTH"]
        server = create_server(app, sockets=[socket], threads=8, max_request_body_size=limit)
        Thread(target=server.run, daemon=True).start()
        record = root / _RUNNING
        record.unlink(missing_ok=True)
        record.touch(mode=0o600)
        try:
            record.write_text(json.dumps([port, token]), encoding="utf-8")
            open_at(port, token)
            while not quit_asked.wait(0.5):  # Windows cannot interrupt an endless wait.
                pass
        finally:
            record.unlink(missing_ok=True)


def _running_app(root: Path) -> tuple[int, str] | None:
    """The record outlives an app that was killed, and another program may have its port by now."""
    with suppress(HTTPException, OSError, TypeError, ValueError):
        port, token = json.loads((root / _RUNNING).read_text(encoding="utf-8"))
        challenge = secrets.token_hex()
        with closing(HTTPConnection(_LOOPBACK, port, timeout=5)) as connection:
            connection.request("GET", f"/proof/{challenge}")
            if connection.getresponse().read(100) == proof_of(token, challenge).encode():
                return port, token
    return None


def make_shortcut(root: Path | None) -> Path:
    """Put the app on the desktop, and return the shortcut's path."""
    import pyshortcuts

    words = ["-m", "fewrows", "app", *(["--dir", str(root.resolve())] if root else [])]
    made = pyshortcuts.make_shortcut(
        f"_ {command_line(words)}",
        name="fewrows",
        description="From a small table to a finished study",
        terminal=False,
        startmenu=False,
        executable=sys.executable,
    )
    return Path(made.desktop_dir, made.target)
