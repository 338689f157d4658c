"""An npm registry on loopback, with faults on demand.

registry.publish("sdk", "1.0.0", "export function run({ retries = 2 } = {}) {}")
registry.fail("sdk-1.0.0.tgz", status(503), times=1)
"""

import hashlib
import json
import socket
import struct
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from tests.support.tarballs import integrity, tarball


@dataclass
class Request:
    path: str
    headers: dict
    """With lower-case names."""


class Registry:
    def __init__(self, prefix="", tls=None):
        self.packuments = {}
        self.tarballs = {}
        self.requests = []
        self.authorization = None
        """When set, a request without this Authorization header gets a 401."""
        self.closed = threading.Event()
        self._prefix = prefix
        self._faults = []
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.registry = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}{prefix}/"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def publish(self, name, version, files, **manifest):
        """Takes what `tarball` takes. The last published is `latest`. Returns its `dist`, which may be changed."""
        return self.publish_tarball(name, version, tarball(name, version, files, **manifest))

    def publish_tarball(self, name, version, data):
        path = f"{self._prefix}/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
        self.tarballs[path] = data
        dist = {"tarball": self.origin + path, "integrity": integrity(data), "shasum": hashlib.sha1(data).hexdigest()}
        packument = self.packuments.setdefault(name, {"name": name, "dist-tags": {}, "versions": {}})
        packument["versions"][version] = {"name": name, "version": version, "dist": dist}
        packument["dist-tags"]["latest"] = version
        return dist

    def fail(self, ending, fault, times=None):
        """Answers requests whose path has this ending ("" for all) with `fault`, every time or only so many times."""
        self._faults.append([ending, fault, times])

    def heal(self):
        self._faults.clear()

    @property
    def downloads(self):
        """The file names of the tarballs that were asked for."""
        return [request.path.rpartition("/")[2] for request in self.requests if request.path.endswith(".tgz")]

    def answer(self, handler):
        path = urlsplit(handler.path).path
        self.requests.append(Request(handler.path, {key.lower(): value for key, value in handler.headers.items()}))
        packument = self.packuments.get(unquote(path.removeprefix(f"{self._prefix}/")))
        body = json.dumps(packument).encode() if packument else self.tarballs.get(path)
        if fault := self._take_fault(path):
            fault(handler, body)
        elif self.authorization and handler.headers["Authorization"] != self.authorization:
            handler.reply(401)
        elif body is None:
            handler.reply(404)
        elif not packument:
            handler.reply(200, body)
        elif (etag := f'"{hashlib.sha1(body).hexdigest()}"') == handler.headers["If-None-Match"]:
            handler.reply(304)
        else:
            handler.reply(200, body, {"ETag": etag, "Content-Type": "application/json"})

    def _take_fault(self, path):
        with self._lock:
            for planned in self._faults:
                ending, fault, times = planned
                if path.endswith(ending) and times != 0:
                    planned[2] = times and times - 1
                    return fault
        return None


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.registry.answer(self)

    def reply(self, code, body=b"", headers=None):
        self.send_response(code)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


# A fault is a function of the request handler and the body that was due.


def status(code, body=b"", headers=None):
    return lambda handler, _: handler.reply(code, body, headers)


def redirect(location):
    return status(302, headers={"Location": location})


login_page = status(200, b"<!DOCTYPE html><title>Sign in</title>", {"Content-Type": "text/html"})


def reset(handler, _):
    handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    handler.close_connection = True
    handler.connection.close()


def stall(handler, _):
    handler.server.registry.closed.wait()
    handler.close_connection = True


def cut(handler, body):
    handler.reply(200, body[: len(body) // 2], {"Content-Length": len(body)})
    handler.close_connection = True


def trickle(handler, body):
    handler.reply(200, b"", {"Content-Length": 1 << 20})
    while not handler.server.registry.closed.wait(0.02):
        handler.wfile.write(b" ")


def corrupt(handler, body):
    handler.reply(200, body[:-1] + bytes([body[-1] ^ 1]))
