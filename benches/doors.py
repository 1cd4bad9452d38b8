"""Everything that users call, timed beside its floor: tests/python.sh python benches/doors.py VIDEO BOARDS [PART...]

BOARDS is a folder of JPEG photos of a 9x6 chessboard. The parts are `replay`, `sizes`, `sinks`, `paced`, `stuck`, `memory`
and `offline`. It needs ffmpeg and GNU time.
"""

import json
import os
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import ros_latency
from cyclonedds.core import Policy, Qos
from cyclonedds.domain import DomainParticipant
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

PROGRAM = str(Path(ros_latency.PROGRAM).resolve())
FFMPEG = "ffmpeg -v error -y"


def call(command: str) -> str:
    return subprocess.run(command.split(), check=True, capture_output=True, text=True, cwd=FOLDER).stdout


def seconds(*commands: str) -> list[float]:
    """The median of three for each. They take turns, so that a busy moment falls on all."""

    def once(command: str) -> float:
        started = time.perf_counter()
        call(command)
        return time.perf_counter() - started

    return [statistics.median(times) for times in zip(*([once(command) for command in commands] for _ in range(3)))]


def make(name: str, size: str, frames: int, options: str = "") -> None:
    call(f"{FFMPEG} -stream_loop -1 -i {VIDEO} -an -s {size} -frames:v {frames} {options} {name}")
    # Otherwise up to a gigabyte goes to the disk while the next command is timed.
    os.sync()


def table(head: str) -> None:
    print(f"\n| {head} |\n|---|" + "--:|" * head.count("|"))


def replay() -> None:
    table("To PNG masks | Frames a second | The decoder alone | Share of its speed")
    (FOLDER / "jpegs").mkdir()
    for name, source, size, frames, options in [
        ("H.264, 320×240", "a.mp4", "320x240", 2000, "-preset veryfast"),
        ("H.264, 720p", "a.mp4", "1280x720", 1000, "-preset veryfast -b:v 6M"),
        ("H.264, 2160p", "a.mp4", "3840x2160", 100, "-preset superfast -b:v 30M"),
        ("MJPEG, 720p", "a.avi", "1280x720", 300, "-c:v mjpeg -q:v 4"),
        ("JPEG files, 720p", "jpegs/%d.jpg", "1280x720", 300, "-q:v 4"),
        ("Y4M, 720p", "a.y4m", "1280x720", 300, ""),
    ]:
        make(source, size, frames, options)
        run = f"{PROGRAM} run {source.split('/')[0]} --masks masks --overwrite"
        ours, floor = seconds(run, f"{FFMPEG} -i {source} -f null -")
        print(f"| {name} | {frames / ours:.0f} | {frames / floor:.0f} | {floor / ours:.2f} |")


def sizes() -> None:
    formats = ["yuyv", "uyvy", "yuv420", "yuv422", "nv12", "rgb", "bgr", "grey"]
    table("Segmenting at 120 Hz, µs | " + " | ".join(formats))
    for size in ("320x240", "640x480", "1280x720", "1920x1080", "3840x2160"):
        runs = (
            call(f"{PROGRAM} bench {VIDEO} --size {size} --format {one} --fps 120 --frames 60 --json")
            for one in formats
        )
        print(f"| {size} | " + " | ".join(f"{json.loads(run)['stages_us'][1]['p50']:.0f}" for run in runs) + " |")


def sinks() -> None:
    frames = 300
    make("a.y4m", "1280x720", frames)
    run, encode = f"{PROGRAM} run a.y4m --overwrite", f"{FFMPEG} -i a.y4m"
    table("From raw 720p | ms a frame | The encoder alone")
    for flag, floor in [
        ("--report /dev/null", "-f null -"),
        ("--masks masks", None),
        ("--probability masks", None),
        ("--overlay overlay.mp4", "-preset superfast a.mp4"),
        ("--record record.mkv", "-c:v ffvhuff a.mkv"),
        ("--mcap a.mcap", "-c:v mjpeg -huffman default -q:v 5 a.avi"),
    ]:
        times = [f"{1e3 * one / frames:.2f}" for one in seconds(f"{run} {flag}", *[f"{encode} {floor}"] * bool(floor))]
        print(f"| `{flag.split()[0]}` | {' | '.join([*times, ''][:2])} |")
    start, first = seconds(f"{PROGRAM} --version", f"{run} --frames 1 --masks masks")
    print(f"\nIt starts in {1e3 * start:.0f} ms, and is done with one frame in {1e3 * first:.0f} ms.")


def look() -> None:
    """Asks for pictures as the page does, until the node ends."""
    time.sleep(0.7)
    try:
        while urllib.request.urlopen("http://127.0.0.1:7623/state").read():
            pass
    except OSError:
        pass


def paced() -> None:
    participant, qos = DomainParticipant(), Qos(Policy.Reliability.BestEffort)
    _masks = DataReader(participant, Topic(participant, "rt/roadseg/mask", ros_latency.Image), qos)
    table("`--realtime`, raw 720p | p50, µs | p99, µs | Dropped")
    for fps in (30, 120):
        make("a.y4m", "1280x720", 8 * fps, f"-vf setpts=N/{fps}/TB -r {fps}")
        for name, flags in [
            ("masks", ""),
            ("and overlay, MCAP, ROS 2 and a viewer", "--overlay overlay.mp4 --mcap a.mcap --ros2 --view"),
        ]:
            viewer = Thread(target=look)
            viewer.start()
            call(f"{PROGRAM} run a.y4m --realtime --masks masks --summary summary --overwrite {flags}")
            viewer.join()
            summary = json.loads((FOLDER / "summary").read_text())
            latency = summary["latency_us"]
            print(f"| {fps} Hz, {name} | {latency['p50']:.0f} | {latency['p99']:.0f} | {summary['dropped']} |")


def stuck() -> None:
    make("a.y4m", "1280x720", 360, "-vf setpts=N/30/TB -r 30")
    table("`--view`, raw 720p at 30 Hz | p50, µs | Peak memory, MB")
    run = f"/usr/bin/time -f %M -o peak {PROGRAM} run a.y4m --realtime --view --summary summary --overwrite"
    for name in ("No viewer", "One that reads", "One that stops reading"):
        with subprocess.Popen(run.split(), cwd=FOLDER, stderr=subprocess.DEVNULL) as node, socket.socket() as viewer:
            if name == "One that reads":
                look()
            elif name != "No viewer":
                time.sleep(0.7)
                viewer.connect(("127.0.0.1", 7623))
                viewer.sendall(b"GET /state HTTP/1.1\r\nHost: localhost\r\n\r\n" * 300)
            node.wait()
        latency = json.loads((FOLDER / "summary").read_text())["latency_us"]
        print(f"| {name} | {latency['p50']:.0f} | {int((FOLDER / 'peak').read_text()) * 1024 / 1e6:.0f} |")


def memory() -> None:
    make("a.yuv", "1280x720", 300, "-f rawvideo -pix_fmt yuyv422")
    run = f"/usr/bin/time -f %M -o peak {PROGRAM} run - --size 1280x720 --format yuyv --masks masks --report report"
    with open(FOLDER / "a.yuv", "rb") as frames:
        subprocess.run([*run.split(), "--overwrite"], stdin=frames, check=True, capture_output=True, cwd=FOLDER)
    print(f"\nPeak memory, raw 720p to masks and a report: {int((FOLDER / 'peak').read_text()) * 1024 / 1e6:.0f} MB")


def offline() -> None:
    table("Offline | Seconds | Decoding its pictures alone")
    for size, frames in [("320x240", 1000), ("1280x720", 300), ("3840x2160", 30)]:
        (FOLDER / size / "frames").mkdir(parents=True)
        make(f"{size}/frames/%d.jpg", size, frames, "-q:v 4")
        call(f"{PROGRAM} run {size}/frames --masks {size}/labels")
        decode = f"{FFMPEG} -i {size}/frames/%d.jpg -i {size}/labels/%d.png -map 0 -map 1 -f null -"
        ours, floor = seconds(f"{PROGRAM} eval {size} --stills", decode)
        print(f"| `eval`, {frames} frames of {size} | {ours:.2f} | {floor:.2f} |")
    for size in ("640x360", "1280x720", "3840x2160"):
        (FOLDER / size / "boards").mkdir(parents=True)
        for number, photo in enumerate(sorted(BOARDS.glob("*.jpg")), 1):
            call(f"{FFMPEG} -i {photo} -s {size} -q:v 2 {size}/boards/{number}.jpg")
        calibrate = f"{PROGRAM} calibrate {size}/boards --board 9x6 --square 0.025 --out camera.yaml --overwrite"
        ours, floor = seconds(calibrate, f"{FFMPEG} -i {size}/boards/%d.jpg -f null -")
        print(f"| `calibrate`, {number} photos of {size} | {ours:.2f} | {floor:.2f} |")


VIDEO, BOARDS = (Path(name).resolve() for name in sys.argv[1:3])
with TemporaryDirectory() as folder:
    FOLDER = Path(folder)
    for part in (replay, sizes, sinks, paced, stuck, memory, offline):
        if part.__name__ in sys.argv[3:] or not sys.argv[3:]:
            part()
