"""The comments of pull request 7 of team/app, as GitHub's REST API serves them, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

THREAD, COMMENT = "/repos/team/app/issues/7/comments", "/repos/team/app/issues/comments/"


class GitHub(HTTPServer):
    """Any token may read. Only `secret` may write, and it belongs to a bot."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)

    def add(self, body, login):
        self.comments.append({"id": len(self.comments), "body": body, "user": {"login": login}})
        return self.comments[-1]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if url.path != THREAD:
            return self.reply(403)
        size, page = (int(parse_qs(url.query)[key][0]) for key in ("per_page", "page"))
        return self.reply(200, self.server.comments[size * (page - 1) : size * page])

    def do_POST(self):
        body = self.body()
        if self.headers["Authorization"] != "Bearer secret" or self.path != THREAD:
            return self.reply(403)
        return self.reply(201, self.server.add(body, "github-actions[bot]"))

    def do_PATCH(self):
        body, comment = self.body(), self.server.comments[int(self.path.removeprefix(COMMENT))]
        if self.headers["Authorization"] != "Bearer secret":
            return self.reply(403)
        comment["body"] = body
        return self.reply(200, comment)

    def body(self):
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]

    def reply(self, code, document=None):
        self.send_response(code)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass
