"""What a real robot does to the node: late images, old releases, video, clocks that step and networks that come late."""

import glob
import subprocess
import time

import messages as m
import numpy as np
import pytest
from cyclonedds.core import Qos
from cyclonedds.idl import types
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from peer import LATCHED, RELIABLE, Camera, Inbox, struct
from program import read_report, run, until
from rosbags.rosbag2 import Writer

SOURCE = "ros2:/camera/image_raw"
TWIST = "geometry_msgs/msg/Twist"
COMPRESSED = [
    (m.COMPRESSED, "h264"),
    ("foxglove_msgs/msg/CompressedVideo", "h264"),
    ("ffmpeg_image_transport_msgs/msg/FFMPEGPacket", "libx264"),
    ("foxglove_msgs/msg/CompressedImage", "jpeg"),
]


def lines_of(node, stamps):
    until(lambda: stamps[-1] in [line["stamp_ns"] for line in node.fresh()])
    return [line for line in node.fresh() if line["stamp_ns"] in stamps]


@pytest.mark.parametrize("lag_s, cause, words", [(5, "lag", "the images lag"), (-5, "clock", "clock is ahead")])
def test_images_that_are_not_of_the_present_give_masks_and_no_metres(peer, start, tmp_path, lag_s, cause, words):
    camera, commands = Camera(peer), peer.subscribe("/roadseg/cmd_vel", TWIST)
    names = ("/roadseg/mask", "/roadseg/scan_marking", "/roadseg/scan_clearing", "/diagnostics")
    masks, marks, clears, health = (peer.subscribe(name, m.TOPICS[name]) for name in names)
    record = ["--record", tmp_path / "a.mkv"]
    node = start(SOURCE, "--ros2", *record, *m.MOUNT, *m.PATIENT, "-p", "ros2.cmd_vel:=twist")
    camera.connect().lag_s = lag_s
    late = camera.send(m.drive())
    for line in lines_of(node, late):
        assert line["road_fraction"] > 0.1 and line["limited_by"] == cause
        assert (line["clear_range_m"], line["speed_limit_mps"], line["steer_curvature_per_m"]) == (0, 0, None)
    until(lambda: late[-1] in map(m.stamp_of, masks.all()))
    assert not marks.all() and not clears.all() and {one.linear.x for one in commands.all()} == {0}
    assert words in health.all()[-1].status[0].message and "ros2.oldest_image_s" in node.log()

    camera.lag_s = 0
    assert lines_of(node, camera.send(m.drive()))[-1]["speed_limit_mps"] > 1
    until(lambda: marks.all() and commands.all()[-1].linear.x > 1)
    node.stop()
    run("run", tmp_path / "a.mkv", "--report", tmp_path / "again", *m.MOUNT)
    assert {line["limited_by"] for line in read_report(tmp_path / "again") if line["stamp_ns"] in late} == {cause}


def test_cmd_vel_is_only_on_request_and_zero_when_blind_or_stale(peer, start):
    start("demo", "--realtime", "--size", "320x180", "--ros2", "--ros-args", "-r", "__node:=usual")
    until(lambda: "rt/usual/path" in dict(peer.endpoints()))
    assert "rt/usual/cmd_vel" not in dict(peer.endpoints())

    camera, commands = Camera(peer), peer.subscribe("/roadseg/cmd_vel", TWIST)
    node = start(SOURCE, "--ros2", *m.MOUNT, "-p", "live.stale_after_ms:=1000", "-p", "ros2.cmd_vel:=twist")
    camera.connect()
    for stop in (lambda: camera.send(m.drive()[:3] // 40), lambda: until(lambda: node.report()[-1]["frame"] is None)):
        camera.send(m.drive())
        until(lambda: commands.all()[-1].linear.x > 1)
        stop()
        until(lambda: (commands.all()[-1].linear.x, commands.taken[-1].angular.z) == (0, 0), seconds=0.9)


def test_a_camera_info_that_was_sent_once_and_latched_arrives(peer, start):
    infos = peer.advertise("/front/camera_info", m.INFO, latched=True)
    infos.send(m.camera_info(m.drive()[0], 1))
    camera = Camera(peer, "/front/image_raw")
    node = start("ros2:/front/image_raw", *m.MOUNT, *m.PATIENT)
    camera.images.wait_for_subscriber()
    until(lambda: camera.send(m.drive()) and any(line["clear_range_m"] > 10 for line in node.fresh()))


def test_input_goes_on_after_the_wall_clock_steps_back(peer, start, tmp_path):
    offset, camera, masks = tmp_path / "offset", Camera(peer), peer.subscribe("/roadseg/mask", m.IMAGE)
    offset.write_text("+0")
    faked = {"FAKETIME_TIMESTAMP_FILE": str(offset), "FAKETIME_NO_CACHE": "1", "DONT_FAKE_MONOTONIC": "1"}
    (library,) = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    node = start(SOURCE, "--ros2", *m.PATIENT, LD_PRELOAD=library, **faked)
    lines_of(node, camera.connect().send(m.drive()))
    (tmp_path / "new").write_text("-3600")
    (tmp_path / "new").rename(offset)
    until(lambda: "the wall clock has stepped back" in node.log())
    until(lambda: set(camera.send(m.drive()[:5])) & set(map(m.stamp_of, masks.all())))


def test_it_joins_anew_when_the_computer_gets_an_address(peer, start):
    placed = ["-p", "mount.forward_m:=2"]
    node = start("demo", "--realtime", "--size", "320x180", "--ros2", *m.MOUNT, *placed, *m.PATIENT)
    masks, transforms = (peer.subscribe(name, m.TOPICS[name]) for name in ("/roadseg/mask", "/tf_static"))
    first = masks.wait()[0].sample_info.publication_handle
    transforms.wait()
    address = ["192.0.2.7/32", "dev", "lo"]
    subprocess.run(["ip", "address", "add", *address], check=True)
    try:
        until(lambda: "the new address 192.0.2.7" in node.log())
        until(lambda: masks.all()[-1].sample_info.publication_handle != first and len(transforms.all()) == 2)
        until(lambda: masks.reader.get_subscription_matched_status().current_count <= 2)
        peer.trigger("/roadseg/pause_learning")
    finally:
        subprocess.run(["ip", "address", "del", *address], check=True)


def humble_node(peer):
    """Lists a node as Humble does, with ids of 24 bytes, and returns its writer and an inbox of what others list."""
    fields = {"gid": types.array[types.uint8, 24], "nodes": types.uint32}
    kind = struct("rmw_dds_common/msg/ParticipantEntitiesInfo", fields)
    topic, qos = Topic(peer.participant, "ros_discovery_info", kind), Qos(RELIABLE, LATCHED)
    writer, inbox = DataWriter(peer.participant, topic, qos), Inbox(DataReader(peer.participant, topic, qos))
    writer.write(kind(gid=bytes(range(1, 17)) + bytes(8), nodes=0))
    return writer, inbox


def test_it_does_not_join_a_graph_of_humble_and_leaves_one_that_becomes_so(peer, start, monkeypatch):
    node = start("demo", "--realtime", "--size", "320x180", "--ros2")
    until(lambda: "rt/roadseg/mask" in dict(peer.endpoints()))
    _writer, inbox = humble_node(peer)
    until(lambda: "a node of Humble has come" in node.log() and "has left it" in node.log())
    node.process.terminate()
    assert node.process.wait(30) == 1

    time.sleep(0.5)
    heard = len(inbox.all())
    assert "has nodes of Humble" in run("run", "demo", "--ros2", status=2) and len(inbox.all()) == heard
    monkeypatch.setenv("ROS_DISTRO", "humble")
    assert "ROS_DISTRO" in run("run", "demo", "--ros2", status=2)


def packets_of(format_, **options):
    return [m.encoded(frame, "jpeg") for frame in m.drive()] if format_ == "jpeg" else m.h264(m.drive(), **options)


def replay(tmp_path, type_name, format_, packets):
    with Writer(tmp_path / "bag", version=9) as bag:
        topic = bag.add_connection("/camera/image_raw/ffmpeg", type_name, typestore=m.STORE)
        for number, data in packets:
            stamp = m.START_NS + 10**8 * number
            bag.write(topic, stamp, m.STORE.serialize_cdr(m.packet(type_name, data, stamp, format_), type_name))
    run("run", tmp_path / "bag", "--report", tmp_path / "report")
    return read_report(tmp_path / "report")


@pytest.fixture(scope="module")
def road_fractions(tmp_path_factory):
    report = tmp_path_factory.mktemp("plain") / "report"
    run("run", "demo", "--size", "320x180", "--fps", 10, "--frames", 20, "--report", report)
    return [line["road_fraction"] for line in read_report(report)]


@pytest.mark.parametrize("type_name, format_", COMPRESSED)
def test_a_bag_of_video_or_of_foxglove_pictures_gives_every_frame(tmp_path, road_fractions, type_name, format_):
    lines = replay(tmp_path, type_name, format_, enumerate(packets_of(format_)))
    assert [(line["frame"], line["stamp_ns"]) for line in lines] == [(n, m.START_NS + 10**8 * n) for n in range(20)]
    assert np.allclose([line["road_fraction"] for line in lines], road_fractions, atol=0.02)


def test_a_bag_s_video_starts_at_its_first_key_frame_and_keeps_the_frames_that_the_decoder_held(tmp_path):
    lines = replay(tmp_path, m.COMPRESSED, "h264", list(enumerate(packets_of("h264", b_frames=2)))[3:])
    assert [line["frame"] for line in lines] == list(range(5, 17))


@pytest.mark.parametrize("type_name, format_", COMPRESSED)
def test_a_live_topic_of_video_or_of_foxglove_pictures_is_read(peer, start, road_fractions, type_name, format_):
    topic, info = peer.advertise("/camera/image_raw/ffmpeg", type_name), peer.advertise("/camera/camera_info", m.INFO)
    node, stamps = start("ros2:/camera/image_raw/ffmpeg", *m.MOUNT, *m.PATIENT), []
    packets = packets_of(format_)
    topic.wait_for_subscriber()
    time.sleep(0.3)
    for data in packets:
        stamps.append(time.time_ns())
        info.send(m.camera_info(m.drive()[0], stamps[-1]))
        topic.send(m.packet(type_name, data, stamps[-1], format_))
        time.sleep(0.1)
    last = lines_of(node, stamps)[-1]
    assert last["road_fraction"] == pytest.approx(road_fractions[-1], abs=0.02) and last["clear_range_m"] > 10
