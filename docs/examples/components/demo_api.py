"""A made-up ads API on this machine. `python demo_api.py` serves it on port 8765.

Its token endpoint follows RFC 6749, section 6, and each refresh token works once. It gives five ads
a day in pages of two, and answers every seventh request for them with 429.
"""

import base64
import json
import secrets
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote_plus, urlsplit

CLIENT_ID, CLIENT_SECRET = "demo-client", "demo-secret"
ADS, PAGE_SIZE = 5, 2


class DemoApi(ThreadingHTTPServer):
    def __init__(self, port=8765):
        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lock = threading.Lock()
        self.refresh_tokens = {f"first-{name}": name for name in ("north", "south")}
        self.access_tokens = {}
        self.refreshes, self.pages_served, self.requests, self.throttled = [], [], 0, 0

    def token(self, form, authorization):
        client = form.get("client_id"), form.get("client_secret")
        if authorization.startswith("Basic "):
            pair = base64.b64decode(authorization.removeprefix("Basic ")).decode()
            client = tuple(map(unquote_plus, pair.split(":", 1)))
        if client != (CLIENT_ID, CLIENT_SECRET):
            return 401, {"error": "invalid_client"}, {"WWW-Authenticate": "Basic"}
        if form.get("grant_type") != "refresh_token":
            return 400, {"error": "unsupported_grant_type"}, {}
        if "refresh_token" not in form:
            return 400, {"error": "invalid_request"}, {}
        if (account := self.refresh_tokens.pop(form["refresh_token"], None)) is None:
            return 400, {"error": "invalid_grant"}, {}
        access, refresh = secrets.token_urlsafe(), secrets.token_urlsafe()
        self.access_tokens[access] = self.refresh_tokens[refresh] = account
        self.refreshes.append(account)
        tokens = {"access_token": access, "refresh_token": refresh}
        return 200, tokens | {"token_type": "Bearer", "expires_in": 3600}, {}

    def stats(self, path, query, authorization):
        account = self.access_tokens.get(authorization.removeprefix("Bearer "))
        if account is None or path != f"/accounts/{account}/stats":
            return 401, {"error": "invalid_token"}, {"WWW-Authenticate": "Bearer"}
        self.requests += 1
        if self.requests % 7 == 0:
            self.throttled += 1
            return 429, {"error": "slow_down"}, {"Retry-After": "0"}
        day, first = date.fromisoformat(query["day"]), int(query.get("after", 0))
        self.pages_served.append((account, day))
        last = min(first + PAGE_SIZE, ADS)
        items = [
            {"day": str(day), "adID": ad, "metrics": {"clicks": ad * day.day, "Cost (USD)": "1.25"}}
            for ad in range(first + 1, last + 1)
        ]
        following = f"{self.url}{path}?day={day}&after={last}" if last < ADS else None
        return 200, {"items": items, "next": following}, {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.answer(self.server.token, dict(parse_qsl(form)))

    def do_GET(self):
        url = urlsplit(self.path)
        self.answer(self.server.stats, url.path, dict(parse_qsl(url.query)))

    def answer(self, endpoint, *arguments):
        with self.server.lock:
            status, body, headers = endpoint(*arguments, self.headers.get("Authorization", ""))
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        always = {"Content-Type": "application/json", "Cache-Control": "no-store"}
        for name, value in (always | headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


if __name__ == "__main__":
    DemoApi().serve_forever()
