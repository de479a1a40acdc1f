"""The real ChatOpenAI, against a scripted provider on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from langchain_openai import ChatOpenAI

ANSWER = {"id": "chatcmpl-1", "model": "gpt-4.1-2025-04-14", "created": 1, "service_tier": "priority"}
MESSAGE = {"role": "assistant", "content": "Hello."}
USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 100,
    "total_tokens": 1100,
    "prompt_tokens_details": {"cached_tokens": 400},
    "completion_tokens_details": {"reasoning_tokens": 60},
}


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        streamed = json.loads(self.rfile.read(int(self.headers["Content-Length"]))).get("stream")
        choice = {"index": 0, "delta" if streamed else "message": MESSAGE, "finish_reason": "stop"}
        chunks = [ANSWER | {"choices": [choice]}, ANSWER | {"choices": [], "usage": USAGE}]
        events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.end_headers()
        self.wfile.write((events if streamed else json.dumps(chunks[0] | {"usage": USAGE})).encode())


@pytest.mark.parametrize("streaming", [False, True])
def test_a_call_has_its_bill_and_none_of_its_secrets(recorder, streaming):
    with HTTPServer(("127.0.0.1", 0), Provider) as provider:
        threading.Thread(target=provider.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{provider.server_port}"
        model = ChatOpenAI(model="gpt-4.1", base_url=url, api_key="secret", streaming=streaming, stream_usage=True)
        model.invoke("Hi", temperature=0, extra_headers={"Authorization": "Bearer secret"})

    call = recorder.one(kind="model", name="ChatOpenAI", provider="openai", model="gpt-4.1-2025-04-14")
    counted = {name: count for name, count in call["usage"].items() if count}
    assert counted == {"input_tokens": 1000, "output_tokens": 100, "cache_read_tokens": 400, "reasoning_tokens": 60}
    assert ("first_token_at" in call, call["attributes"]["temperature"]) == (streaming, 0)
    assert streaming or call["response_id"] == "chatcmpl-1"
    assert "secret" not in str(recorder.bodies)
