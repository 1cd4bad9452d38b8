"""The real program, run as a user would."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROGRAM = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release/roadseg"


def run(*arguments, status=0, **options):
    """Runs to the end, and returns standard error."""
    command = [PROGRAM, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)
    assert done.returncode == status, done.stderr
    return done.stderr


def read_report(path):
    lines = Path(path).read_text().split("\n")[:-1] if Path(path).exists() else []
    return [json.loads(line) for line in lines]


def until(test, seconds=30):
    """Waits for a true value, and returns it."""
    deadline = time.monotonic() + seconds
    while not (value := test()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.01)
    return value


class Running:
    """A live run in a folder of its own, with its report and its log."""

    def __init__(self, folder, source, *arguments, **environment):
        folder.mkdir()
        self.folder = folder
        with open(folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [PROGRAM, "run", str(source), "--report", folder / "report", *map(str, arguments)],
                stderr=log,
                env=os.environ | environment,
            )

    def log(self):
        return (self.folder / "log").read_text()

    def link(self):
        """The address of its view."""
        return until(lambda: re.search(r"http://\S+(?=\n)", self.log()))[0]

    def report(self):
        return read_report(self.folder / "report")

    def fresh(self):
        return [line for line in self.report() if line["state"] != "stale"]

    def memory_mb(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(30) == 0, self.log()
