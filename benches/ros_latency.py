"""From a frame's capture to its mask in another process: tests/python.sh python benches/ros_latency.py"""

import subprocess
import time
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import numpy as np
from cyclonedds.core import InstanceState, Policy, Qos, ReadCondition, SampleState, ViewState, WaitSet
from cyclonedds.domain import DomainParticipant
from cyclonedds.idl import IdlStruct, types
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

PROGRAM = "target/release/roadseg"
FRAMES = 300


@dataclass
class Image(IdlStruct, typename="sensor_msgs::msg::dds_::Image_"):
    sec: types.int32
    nanosec: types.uint32
    frame_id: str
    height: types.uint32
    width: types.uint32
    encoding: str
    is_bigendian: types.uint8
    step: types.uint32
    data: types.sequence[types.uint8]  # type: ignore[type-arg]


def measure(video: str) -> list[float]:
    """Each mask's age in milliseconds when the subscriber wakes for it."""
    participant = DomainParticipant()
    qos = Qos(Policy.Reliability.BestEffort, Policy.History.KeepAll)
    reader = DataReader(participant, Topic(participant, "rt/roadseg/mask", Image), qos)
    waiter = WaitSet(participant)
    waiter.attach(ReadCondition(reader, ViewState.Any | InstanceState.Any | SampleState.NotRead))
    ages_ms = []
    with subprocess.Popen([PROGRAM, "run", video, "--realtime", "--ros2"], stderr=subprocess.DEVNULL) as node:
        while node.poll() is None:
            waiter.wait(10**8)
            now_ns = time.time_ns()
            masks = [mask for mask in reader.take(10) if isinstance(mask, Image)]
            ages_ms += [(now_ns - mask.sec * 10**9 - mask.nanosec) / 1e6 for mask in masks]
    return ages_ms


def main() -> None:
    print("| Size | Masks | p50, ms | p99, ms |\n|---|--:|--:|--:|")
    for size in ("640x480", "1280x720"):
        with TemporaryDirectory() as folder:
            # Raw frames, so that no decoder shares the cores.
            render = f"{PROGRAM} run demo --size {size} --frames {FRAMES} --record {folder}/a.mkv"
            unpack = f"ffmpeg -i {folder}/a.mkv -r 30 -pix_fmt yuv420p {folder}/a.y4m"
            for command in (render, unpack):
                subprocess.run(command.split(), check=True, capture_output=True)
            ages_ms = measure(f"{folder}/a.y4m")
        p50, p99 = np.percentile(ages_ms, [50, 99])
        print(f"| {size} | {len(ages_ms)} of {FRAMES} | {p50:.2f} | {p99:.2f} |")


if __name__ == "__main__":
    main()
