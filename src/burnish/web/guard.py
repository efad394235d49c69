"""Who may reach the review page. Any site open in the same browser can send requests to a loopback port."""

import re
import secrets
from collections.abc import Mapping

from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since a tunnel may forward another. A name that an outsider could point here is refused.
_LOOPBACK = re.compile(r"(?i)(?:127\.0\.0\.1|localhost)(?::\d+)?")


def refusal(method: str, headers: Mapping[str, str], given: str, token: str) -> str | None:
    """Why a request is turned away, or None.

    The token travels in the address. A cookie would also be sent to every other port of this machine.
    """
    host, origin = headers.get("host", ""), headers.get("origin")
    if not _LOOPBACK.fullmatch(host):
        return "This page is served to 127.0.0.1 and localhost only. Open the address that `burnish ui` printed."
    if origin != f"http://{host}" and (origin is not None or method not in ("GET", "HEAD")):
        return "This request did not come from the review page. Open the address that `burnish ui` printed."
    if not secrets.compare_digest(given.encode(), token.encode()):
        return "The token is missing, or is that of an earlier launch. Open the address that `burnish ui` printed."
    return None


class Guard:
    """Checks every request before it is routed, and tells the browser what the page may load."""

    def __init__(self, app: ASGIApp, token: str, policy: str) -> None:
        self._app, self._token = app, token
        self._headers = [
            (b"content-security-policy", policy.encode()),
            (b"cache-control", b"no-store"),
            (b"referrer-policy", b"same-origin"),
            (b"x-content-type-options", b"nosniff"),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *self._headers]
            await send(message)

        request = Request(scope)
        why = refusal(request.method, request.headers, request.query_params.get("token", ""), self._token)
        await (PlainTextResponse(why, 403) if why else self._app)(scope, receive, send_with_headers)
