"""Who may ask, and what the browser may do with the answer."""

import secrets

from flask import Flask, Response, request

UPLOAD_BYTES = 1_000_000_000
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # or the browser would keep results on disk
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
REFUSED = "Refused. Open the whole address that 'honestfit app' printed when it last started."


def guard(app: Flask, host: str, key: str) -> None:
    """The key starts every path. A cookie would also be sent to other programs' ports on this computer."""

    @app.before_request
    def refuse_strangers() -> Response | None:
        given = request.path.split("/")[1]
        is_link_to_start = request.endpoint == "pages.home"
        if (
            secrets.compare_digest(given.encode(), key.encode())
            and request.headers.get("Host") == host
            and request.headers.get("Origin") in (None, f"http://{host}")
            and (request.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin") or is_link_to_start)
        ):
            return None
        return Response(REFUSED, 403, mimetype="text/plain")

    @app.after_request
    def confine(response: Response) -> Response:
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response
