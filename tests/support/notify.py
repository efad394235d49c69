"""A loopback stand-in for Telegram's Bot API, and for a webhook at `/hook/...`."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "12345:short-token"


class FakeTelegram(ThreadingHTTPServer):
    """`messages` and `hooks` hold the bodies accepted. Each of `faults`, a status and a body, answers one request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.messages, self.hooks, self.faults = [], [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, path, body):
        if self.faults:
            return self.faults.pop(0)
        if path.startswith("/hook/"):
            self.hooks.append(body)
            return 200, {}
        if path != f"/bot{TOKEN}/sendMessage":
            return 401, {"ok": False, "error_code": 401, "description": "Unauthorized"}
        if not 0 < len(body["text"].encode("utf-16-le")) <= 2 * 4096:
            return 400, {"ok": False, "error_code": 400, "description": "Bad Request: message is too long"}
        self.messages.append(body)
        return 200, {"ok": True, "result": {"message_id": len(self.messages)}}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        status, body = self.server.answer(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)
