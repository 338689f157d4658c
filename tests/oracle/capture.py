"""A model on loopback that speaks the OpenAI chat-completions, Anthropic Messages and Gemini shapes.

Each reply depends on its request alone, so what an SDK forgets to send, the model does not know.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from uuid import uuid4

BREAKER = 30
"""Requests past this many are refused, with a status that no SDK retries. It is above every default cap."""
ANSWER = "It is sunny."
TOOL_RESULT = "weather-result"
_ARGUMENTS = {"city": "Oslo"}


class CaptureServer(HTTPServer):
    def __init__(self, answers):
        """A model that `answers` does so once it sees a tool's result. Any other asks for tools for ever."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answers = answers
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def has_tool_result(request):
    return TOOL_RESULT in json.dumps(request.get("messages") or request["contents"])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        if len(self.server.requests) > BREAKER:
            return self._send(400, {"type": "error", "error": {"type": "breaker", "message": "circuit breaker"}})
        wants_tool = bool(request.get("tools")) and not (self.server.answers and has_tool_result(request))
        reply = {"/v1/chat/completions": _chat_completion, "/v1/messages": _message}.get(self.path, _candidates)
        return self._send(200, {"id": uuid4().hex, "model": request.get("model"), **reply(wants_tool)})

    def _send(self, status, document):
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _chat_completion(wants_tool):
    function = {"name": "weather", "arguments": json.dumps(_ARGUMENTS)}
    call = {"content": None, "tool_calls": [{"id": f"call_{uuid4().hex}", "type": "function", "function": function}]}
    message = {"role": "assistant", **(call if wants_tool else {"content": ANSWER})}
    return {
        "object": "chat.completion",
        "created": 0,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if wants_tool else "stop"}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def _message(wants_tool):
    call = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": "weather", "input": _ARGUMENTS}
    return {
        "type": "message",
        "role": "assistant",
        "content": [call if wants_tool else {"type": "text", "text": ANSWER}],
        "stop_reason": "tool_use" if wants_tool else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def _candidates(wants_tool):
    part = {"functionCall": {"name": "weather", "args": _ARGUMENTS}} if wants_tool else {"text": ANSWER}
    return {"candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
