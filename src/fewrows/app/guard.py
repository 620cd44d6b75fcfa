"""Who may use the app: only the browser that was given its address, from its own pages."""

import hmac
from collections.abc import Collection

from flask import Flask, Response, abort, redirect, request
from werkzeug.wrappers import Response as BaseResponse

_OWN_PAGES = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
STUDY_FILES = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "img-src data: blob:; sandbox allow-scripts allow-downloads allow-modals"
)
"""A report or a calculator runs its own script, and can reach neither the app nor the network."""


def proof_of(token: str, challenge: str) -> str:
    """Show that one knows the token, without giving it away."""
    return hmac.new(token.encode(), challenge.encode(), "sha256").hexdigest()


def guard(app: Flask, token: str, port: int) -> None:
    hosts: Collection[str] = (f"127.0.0.1:{port}", f"localhost:{port}")
    cookie = f"fewrows-{port}"  # A browser sends a host's cookies to all of its ports.

    def is_token(text: str) -> bool:
        return hmac.compare_digest(text.encode(), token.encode())

    @app.get("/proof/<challenge>")
    def proof(challenge: str) -> str:
        return proof_of(token, challenge)

    @app.before_request
    def admit() -> BaseResponse | None:
        # Another name for this address would let a site's scripts pass for ours.
        if request.headers.get("Host") not in hosts:
            abort(403, "The app answers only at the address that it opened.")
        if request.method == "GET" and is_token(request.args.get("token", "")):
            response = redirect("/")
            response.set_cookie(cookie, token, httponly=True, samesite="Strict")
            return response
        if request.endpoint in ("proof", "static"):
            return None
        if not is_token(request.cookies.get(cookie, "")):
            abort(403, "This page has expired. Start fewrows again, and it opens a new one.")
        if request.method not in ("GET", "HEAD") and request.origin != f"http://{request.host}":
            abort(403, "Only the app's own pages can change anything.")
        return None

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.setdefault("Content-Security-Policy", _OWN_PAGES)
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"
        return response
