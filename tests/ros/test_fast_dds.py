"""The node against Fast DDS, which is ROS 2's default middleware."""

import itertools
import subprocess
from pathlib import Path

import messages as m
import pytest
from program import until
from rosbags.typesys import get_types_from_msg

DOMAINS = itertools.count(61)
DEMO = ["demo", "--realtime", "--ros2"]
SERVICES = {
    "std_srvs/srv/Trigger": ("uint8 nothing", "bool success\nstring message"),
    "rcl_interfaces/srv/GetParameters": ("string[] names", "rcl_interfaces/ParameterValue[] values"),
}


def dds_type(type_name):
    package, kind, name = type_name.split("/")
    return f"{package}::{kind}::dds_::{name}_"


class FastPeer:
    """Drives fast_peer.cpp. Its output goes to a file, so that a slow test never holds up its sockets."""

    def __init__(self, command, path):
        self.path, self.offset, self.inboxes = path, 0, {}
        with open(path, "wb") as output:
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output)

    def tell(self, *words, data=b""):
        self.process.stdin.write(" ".join(map(str, words)).encode() + b"\n" + data)
        self.process.stdin.flush()

    def send(self, topic, message, reply_topic=None):
        data = bytes(m.STORE.serialize_cdr(message, message.__msgtype__))
        self.tell("call" if reply_topic else "send", topic, reply_topic, len(data), data=data)

    def subscribe(self, topic, type_name, qos="reliable", layout=None):
        """Returns a function that gives the messages so far."""
        self.inboxes[topic] = []
        self.tell("subscribe", topic, dds_type(type_name), qos)
        return lambda: [m.STORE.deserialize_cdr(data, layout or type_name) for data in self.read()[topic]]

    def read(self):
        with open(self.path, "rb") as output:
            output.seek(self.offset)
            while (line := output.readline()).endswith(b"\n"):
                topic, size = line.decode().split()
                if len(data := output.read(int(size))) < int(size):
                    break
                self.inboxes[topic].append(data)
                self.offset = output.tell()
        return self.inboxes

    def call(self, name, type_name, **request):
        # rosbags registers only messages.
        asks, answers = (f"{type_name.replace('/srv/', '/msg/')}{half}" for half in ("Request", "Response"))
        for layout, text in zip((asks, answers), SERVICES[type_name]):
            m.STORE.register(get_types_from_msg(text, layout))
        replies = self.subscribe(f"rr{name}Reply", f"{type_name}_Response", layout=answers)
        self.tell("advertise", f"rq{name}Request", dds_type(f"{type_name}_Request"), "reliable")
        self.send(f"rq{name}Request", m.make(asks, **request), f"rr{name}Reply")
        return until(replies)[0]


@pytest.fixture(scope="session")
def fast_peer_program(tmp_path_factory):
    program, source = tmp_path_factory.mktemp("fast") / "peer", Path(__file__).with_name("fast_peer.cpp")
    subprocess.run(["g++", "-std=c++17", source, "-o", program, "-lfastrtps", "-lfastcdr", "-pthread"], check=True)
    return program


@pytest.fixture
def join(fast_peer_program, tmp_path, monkeypatch):
    """Starts peers, in a domain that is the test's own."""
    domain, peers = str(next(DOMAINS)), []
    monkeypatch.delenv("FASTRTPS_DEFAULT_PROFILES_FILE", raising=False)
    monkeypatch.setenv("ROS_DOMAIN_ID", domain)
    monkeypatch.delenv("RMW_IMPLEMENTATION", raising=False)

    def join(network="default"):
        peers.append(FastPeer([fast_peer_program, domain, network], tmp_path / f"peer{len(peers)}"))
        return peers[-1]

    yield join
    for peer in peers:
        # A kill would leave its files in /dev/shm.
        try:
            peer.process.communicate(timeout=10)
        finally:
            peer.process.kill()


@pytest.mark.parametrize("qos", ["reliable", "best_effort"])
def test_a_late_subscriber_gets_every_topic_and_a_run_of_masks(join, start, qos):
    node = start(*DEMO, "--size", "640x480", *m.MOUNT, "-p", "mount.forward_m:=2", *m.PATIENT)
    until(node.fresh)
    peer = join()
    inboxes = {
        name: peer.subscribe(f"rt{name}", kind, "latched" if name == "/tf_static" else qos)
        for name, kind in m.TOPICS.items()
    }
    until(lambda: all(peer.read().values()) and len(peer.inboxes["rt/roadseg/mask"]) >= 45)
    node.stop()
    got = {name.split("/")[-1]: inbox() for name, inbox in inboxes.items()}

    masks, lines = got["mask"][15:45], node.fresh()
    first = [line["stamp_ns"] for line in lines].index(m.stamp_of(masks[0]))
    for mask, line in zip(masks, lines[first : first + 30], strict=True):
        assert m.stamp_of(mask) == line["stamp_ns"]
        assert (m.pixels_of(mask) == 255).mean() == pytest.approx(line["road_fraction"], abs=1e-4)
    assert got["tf_static"][0].transforms[0].child_frame_id == got["scan_marking"][0].header.frame_id


@pytest.mark.parametrize("size, qos", [("640x480", "best_effort"), ("1280x720", "reliable")])
def test_raw_images_come_in(join, start, size, qos):
    # One picture again and again would be a frozen camera's.
    peer, frames, stamps = join(), itertools.cycle(m.drive(size, 5)), itertools.count(m.START_NS, 10**8)
    peer.tell("advertise", "rt/camera/image_raw", dds_type(m.IMAGE), qos)
    node = start("ros2:/camera/image_raw", "--ros2", *m.PATIENT)
    until(lambda: peer.send("rt/camera/image_raw", m.image(next(frames), next(stamps))) or len(node.fresh()) >= 10)
    node.stop()
    assert node.fresh()[-1]["road_fraction"] > 0.1 and "damaged" not in node.log()


@pytest.mark.parametrize("network, localhost_only", [("default", "0"), ("whitelist", "1"), ("unicast", "1")])
def test_the_node_is_listed_and_its_services_answer(join, start, network, localhost_only):
    start(*DEMO, "--size", "320x180", "--ros-args", "-p", "vehicle.width_m:=1", ROS_LOCALHOST_ONLY=localhost_only)
    peer = join(network)
    graph = peer.subscribe("ros_discovery_info", "rmw_dds_common/msg/ParticipantEntitiesInfo", "latched")
    until(lambda: "roadseg" in [node.node_name for info in graph() for node in info.node_entities_info_seq])
    assert peer.call("/roadseg/pause_learning", "std_srvs/srv/Trigger").message == "learning is paused"
    reply = peer.call("/roadseg/get_parameters", "rcl_interfaces/srv/GetParameters", names=["vehicle.width_m"])
    assert reply.values[0].double_value == 1
