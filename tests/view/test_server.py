"""The server's guards and limits."""

import http.client
import json
import socket
import subprocess
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from program import PROGRAM, run, until

DEMO = ("demo", "--realtime", "--size", "320x180")


def ask(port, path="/", body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request(
            "POST" if body else "GET", path, body, {key.replace("_", "-"): headers[key] for key in headers}
        )
        answer = connection.getresponse()
        return answer.status, answer.read()
    except ConnectionError:
        return None, b""
    finally:
        connection.close()


def test_it_listens_on_loopback_and_refuses_foreign_hosts_and_origins(start):
    assert start(*DEMO, "--view").link() == "http://127.0.0.1:7623/"
    assert "another address" in run("run", *DEMO, "--view", status=1)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", 7623))
    for headers in ({}, {"Host": "localhost:8000"}, {"Origin": "http://127.0.0.1:7623"}):
        assert ask(7623, "/state", **headers)[0] == 200
    for headers in (
        {"Host": "evil.example"},
        {"Host": "localhost.evil.example:7623"},
        {"Host": "192.0.2.1:7623"},
        {"Origin": "http://evil.example"},
        {"Origin": "http://127.0.0.1:8000"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "cross-site"},
    ):
        assert ask(7623, "/state", **headers)[0] == ask(7623, "/preview", "{}", **headers)[0] == 403, headers
    assert ask(7623, "/../Cargo.toml")[0] == 404


def test_any_other_address_needs_its_own_token(start):
    first, second = (urlsplit(start(*DEMO, "--view", "0.0.0.0:0").link()) for _ in range(2))
    assert len(first.query) == len("token=") + 32
    for path in ("/", "/state"):
        for query in ("", "token=", first.query[:-1], second.query):
            assert ask(first.port, f"{path}?{query}")[0] == 401
        assert ask(first.port, f"{path}?{first.query}")[0] == 200
        assert ask(first.port, f"{path}?{first.query}", Host="evil.example")[0] == 403
    assert ask(first.port, "/preview", "{}")[0] == 401


def test_a_single_photo_stays_to_be_set_up_on(tmp_path):
    run("run", "demo", "--size", "320x180", "--frames", 1, "--probability", tmp_path)
    with subprocess.Popen([PROGRAM, "run", tmp_path / "000000.png", "--view"]) as node:
        try:
            until(lambda: json.loads(ask(7623, "/state")[1] or "{}").get("frames", 0) > 10)
            node.terminate()
            assert node.wait(30) == 0
        finally:
            node.kill()


def test_requests_and_clients_are_limited(start):
    port = urlsplit(start(*DEMO, "--view", "0").link()).port
    until(lambda: json.loads(ask(port, "/state")[1])["pictures"])
    assert ask(port, Cookie="x" * 20_000)[0] in (431, None)
    assert ask(port, "/preview", "{}", Content_Length=str(10**9))[0] == 413
    assert ask(port, "/preview", iter([b" " * 20_000] * 2))[0] in (413, None)
    for body in ("[" * 5000, '{"mask_image": "a.png"}', '{"height_m": 1e999}'):
        assert ask(port, "/preview", body)[0] == 400
    for edit in ({"horizon": [2, 0]}, {"bonnet": [[0, 0]]}, {"field_of_view_deg": 0}, {"pitch_deg": -29}):
        answer = json.loads(ask(port, "/preview", json.dumps(edit))[1])
        assert answer["error"] and "toml" not in answer

    with ExitStack() as idle:
        for _ in range(16):
            idle.enter_context(socket.create_connection(("127.0.0.1", port)))
        assert ask(port)[0] is None
        until(lambda: ask(port)[0] == 200)


def test_viewers_that_stop_reading_cost_no_memory_and_hold_nothing_up(start):
    node = start(*DEMO, "--view", "0")
    port = urlsplit(node.link()).port
    for _ in range(20):
        ask(port, "/state")
    before = node.memory_mb()
    with ExitStack() as stuck:
        for _ in range(4):
            viewer = stuck.enter_context(socket.socket())
            viewer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            viewer.connect(("127.0.0.1", port))
            viewer.sendall(b"GET /state HTTP/1.1\r\nHost: localhost\r\n\r\n" * 300)
        count = len(node.fresh())
        until(lambda: len(node.fresh()) > count + 300)
        assert node.memory_mb() < before + 4 and json.loads(ask(port, "/state")[1])["pictures"]
        node.stop()
