import socket

import pytest
from program import Running


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    names = [name for _, name in socket.if_nameindex()]
    with open("/proc/net/route") as routes:
        assert names[0] == "lo" and len(routes.readlines()) <= 1, "run this through tests/python.sh"


@pytest.fixture
def start(tmp_path):
    """Starts live runs, and ends them with the test."""
    runs = []

    def start(*arguments, **environment):
        runs.append(Running(tmp_path / f"run{len(runs)}", *arguments, **environment))
        return runs[-1]

    yield start
    for running in runs:
        running.process.kill()
        running.process.wait()
