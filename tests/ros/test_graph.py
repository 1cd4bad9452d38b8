"""The node on a live graph."""

import io
import math
import os
import signal
import subprocess
import sys
import time

import messages as m
import numpy as np
import pytest
import yaml
from cyclonedds.idl import types
from peer import Camera, Peer, idl, struct, to_idl
from PIL import Image as Pillow
from program import ROOT, run, until

SCAN, LIMIT = m.TOPICS["/roadseg/scan_marking"], m.TOPICS["/roadseg/speed_limit"]


def test_every_topic_decodes_and_all_300_masks_arrive(peer, start, tmp_path):
    # A slow core cannot render the demo at 30 Hz, and would skip frames.
    run("run", "demo", "--frames", 300, "--size", "640x480", "--record", tmp_path / "demo.mkv")
    inboxes = {name: peer.subscribe(name, kind) for name, kind in m.TOPICS.items()}
    mount = [*m.MOUNT, "-p", "mount.forward_m:=2", "-p", "ros2.publish_camera_transform:=true"]
    node = start(
        tmp_path / "demo.mkv", "--realtime", "--ros2", *mount, "-p", "calibration.field_of_view_deg:=70", *m.PATIENT
    )
    assert node.process.wait(60) == 0
    report, got = (
        node.report(),
        {name.removeprefix("/roadseg").lstrip("/"): inbox.all() for name, inbox in inboxes.items()},
    )

    stamps = [line["stamp_ns"] for line in report]
    assert len(stamps) == 300 and abs(stamps[-1] / 1e9 - time.time()) < 60
    for name in (
        "mask",
        "mask/compressed",
        "camera_info",
        "grid",
        "scan_marking",
        "scan_clearing",
        "clear_range",
        "path",
    ):
        assert [m.stamp_of(message) for message in got[name]] == stamps, name
    for name in ("probability", "overlay/compressed", "diagnostics"):
        assert got[name] and {m.stamp_of(message) for message in got[name]} <= set(stamps), name

    mask, line = got["mask"][30], report[30]
    assert (mask.encoding, mask.step, mask.header.frame_id) == ("mono8", 640, "roadseg_optical")
    assert (m.pixels_of(mask) == 255).mean() == pytest.approx(line["road_fraction"], abs=1e-4)
    assert m.pixels_of(got["probability"][0])[400, 320] > 200
    assert Pillow.open(io.BytesIO(bytes(got["overlay/compressed"][0].data))).size == (640, 480)
    assert got["camera_info"][0].k[0] == pytest.approx(320 / math.tan(math.radians(35)))
    assert got["clear_range"][30].range == pytest.approx(line["clear_range_m"], abs=0.002)
    assert got["speed_limit"][30].speed_limit == pytest.approx(10 * line["speed_limit_mps"], abs=0.02)
    assert all(limit.percentage and 1 <= limit.speed_limit <= 100 for limit in got["speed_limit"])
    assert got["speed_limit"][-1].speed_limit == 1, "a node that ends leaves the lowest limit"
    assert got["diagnostics"][0].status[0].message.startswith("tracking")

    grid = got["grid"][30]
    cells = np.array(grid.data).reshape(grid.info.height, grid.info.width)
    assert set(cells.ravel()) == {-1, 0, 100} and cells[grid.info.height // 2, 24] == 0
    assert (grid.header.frame_id, grid.info.origin.position.x) == ("base_link", 2)

    scan = got["scan_marking"][30]
    marks, clears = np.array(scan.ranges), np.array(got["scan_clearing"][30].ranges)
    bearings = np.degrees(scan.angle_min + scan.angle_increment * np.arange(len(marks)))
    # Beside the vehicle nothing is seen. Its only marks are the remembered edges, 1.8 m to the right and 5 m to the left.
    is_beside = abs(bearings) > 40
    assert np.isnan(np.array(got["scan_marking"][0].ranges)[is_beside]).all() and np.isnan(clears[is_beside]).all()
    left_m = (marks * np.sin(np.radians(bearings)))[is_beside & np.isfinite(marks)]
    assert len(left_m) > 20 and (np.minimum(abs(left_m + 1.8), abs(left_m - 5)) < 0.7).all()
    assert not np.isinf([marks, clears]).any() and np.nanmax([marks, clears]) < scan.range_max
    assert clears[90] > 10 and np.isfinite(marks).sum() > 20 and not (clears >= marks).any()

    places = {one.child_frame_id: one.transform for one in got["tf_static"][0].transforms}
    assert places[scan.header.frame_id].translation.x == 2 and places[scan.header.frame_id].rotation.w == 1
    camera = places["roadseg_optical"]
    forward_z = 1 - 2 * (camera.rotation.x**2 + camera.rotation.y**2)
    assert (camera.translation.z, forward_z) == pytest.approx((1.5, -math.sin(math.radians(5))))


@pytest.mark.parametrize("topic, make", [("image_raw", m.image), ("image_raw/compressed", m.compressed)])
def test_scans_stop_when_images_do_or_show_nothing(peer, start, topic, make):
    camera = Camera(peer, f"/camera/{topic}", make)
    masks, scans = peer.subscribe("/roadseg/mask", m.IMAGE), peer.subscribe("/roadseg/scan_marking", SCAN)
    limits = peer.subscribe("/roadseg/speed_limit", LIMIT)
    health = peer.subscribe("/diagnostics", m.TOPICS["/diagnostics"])
    node = start(f"ros2:/camera/{topic}", "--ros2", *m.MOUNT, "-p", "live.stale_after_ms:=500")
    assert limits.wait()[0].speed_limit == 1 and not scans.all(), "no frame has come yet"

    seen = camera.connect().send(m.drive())
    until(lambda: seen[-1] in map(m.stamp_of, scans.all()))
    until(lambda: any(limit.speed_limit > 50 and m.stamp_of(limit) == seen[-1] for limit in limits.all()))
    assert masks.wait()[-1].header.frame_id == "front_optical" and scans.taken[-1].header.frame_id == "base_link"

    count = len(limits.all())
    assert [limit.speed_limit for limit in limits.wait(count + 3)[-2:]] == [1, 1]
    assert m.stamp_of(scans.all()[-1]) == seen[-1] and health.all()[-1].status[0].level == 3

    dark = camera.send(m.drive()[:5] // 40)
    until(lambda: dark[-1] in map(m.stamp_of, masks.all()))
    assert not m.pixels_of(masks.taken[-1]).any() and m.stamp_of(scans.all()[-1]) == seen[-1]
    assert {limit.speed_limit for limit in limits.all() if m.stamp_of(limit) in dark} == {1}
    until(lambda: "blind: the picture is too dark" in [one.status[0].message for one in health.all()])

    again = camera.send(m.drive()[:5])
    until(lambda: again[-1] in map(m.stamp_of, scans.all()))
    assert {m.stamp_of(mask) for mask in masks.all()} <= {*seen, *dark, *again}
    node.stop()


@pytest.mark.parametrize("topic, make", [("image_raw", m.image), ("image_raw/compressed", m.compressed)])
def test_a_picture_that_repeats_under_new_stamps_is_stale_unless_it_is_simulated(peer, start, topic, make):
    camera = Camera(peer, f"/camera/{topic}", make)
    real, simulated = (
        start(f"ros2:/camera/{topic}", "--ros-args", "-p", f"use_sim_time:={flag}", "-r", f"__node:=node_{flag}")
        for flag in ("false", "true")
    )

    def is_seen(node, frames):
        sent = camera.send(frames)
        return any(line["stamp_ns"] in sent for line in node.fresh())

    until(lambda: is_seen(real, m.drive()[:5]) and is_seen(simulated, m.drive()[:5]))
    still = [m.drive()[5]] * 10
    until(lambda: camera.send(still) and "frozen" in real.log())
    assert not is_seen(real, still) and real.report()[-1]["state"] == "stale"
    until(lambda: is_seen(simulated, still))
    until(lambda: is_seen(real, m.drive()[:5]))


def test_a_frozen_subscriber_costs_the_others_no_mask_and_the_node_little_memory(peer, start):
    masks = peer.subscribe("/roadseg/mask", m.IMAGE, reliable=False)
    steady = peer.subscribe("/roadseg/mask", m.IMAGE)
    node = start("demo", "--realtime", "--size", "640x480", "--ros2", *m.PATIENT)
    # Its lease is long, so the node cannot simply wait for it to expire.
    patient = os.environ | {
        "CYCLONEDDS_URI": "<Discovery><LeaseDuration>600s</LeaseDuration></Discovery>",
        "PYTHONPATH": str(ROOT / "tests"),
    }
    command = [sys.executable, ROOT / "tests/ros/peer.py", str(peer.domain)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=patient) as frozen:
        try:
            assert frozen.stdout.readline() == b"subscribed\n"
            frozen.send_signal(signal.SIGSTOP)
            before, first = node.memory_mb(), len(node.fresh())
            until(lambda: len(node.fresh()) >= first + 450, seconds=120)
            grown = node.memory_mb("VmHWM") - before
            node.stop()
        finally:
            frozen.kill()
    stamps = {line["stamp_ns"] for line in node.fresh()[first:]}
    assert grown < 60, "450 masks are 138 MB"
    for inbox in (masks, steady):
        assert not stamps - {m.stamp_of(mask) for mask in inbox.all()}


def test_messages_whose_sizes_lie_are_dropped_and_counted(peer, start):
    camera, health = Camera(peer), peer.subscribe("/diagnostics", m.TOPICS["/diagnostics"])
    node = start("ros2:/camera/image_raw", "--ros2", *m.PATIENT)
    camera.connect()
    frame = m.drive()[0]
    lies = [{"height": 181}, {"height": 90}, {"width": 321}, {"step": 0}, {"width": 2**32 - 1}, {"encoding": "32FC1"}]
    for lie in lies:
        message = m.image(frame, next(camera.stamps))
        message.__dict__.update(lie)
        camera.images.send(message)
        time.sleep(0.1)
    # This one ends where its data should start, and claims four gigabytes of it.
    fields = idl(m.IMAGE).__annotations__ | {"data": types.uint32}
    other = Peer(peer.domain)
    liar = other.advertise("/camera/image_raw", m.IMAGE, struct(m.IMAGE, fields)).wait_for_subscriber()
    time.sleep(0.3)
    whole = to_idl(m.image(frame, 1))
    liar.writer.write(liar.writer.topic.data_type(**whole.__dict__ | {"data": 2**32 - 1}))
    time.sleep(0.1)

    sent = camera.send(m.drive()[:12])
    until(lambda: sent[-1] in [line["stamp_ns"] for line in node.fresh()])
    assert {line["stamp_ns"] for line in node.fresh()} <= set(sent) and node.fresh()[0]["dropped"] >= 7
    assert {one.key: one.value for one in health.wait(2)[-1].status[0].values}["damaged"] == "7"
    assert node.memory_mb("VmHWM") < 200
    node.stop()
    assert "7 damaged" in node.log() and "not its 181 rows" in node.log()


def test_too_small_a_socket_buffer_is_explained(peer, start):
    camera = Camera(peer)
    node = start("ros2:/camera/image_raw", "--ros-args", "-p", "ros2.receive_buffer_bytes:=212992")
    camera.connect()
    frames = m.drive("1280x720", 1)
    until(lambda: camera.send(frames) and "socket buffer of 208 KiB is too small" in node.log())
    assert "net.core.rmem_max" in node.log()


def test_a_missing_topic_is_explained_and_a_wrong_one_refused(peer, start):
    _camera = Camera(peer)
    node = start("ros2:/camera/image")
    until(lambda: "nobody publishes /camera/image" in node.log() and "/camera/image_raw" in node.log())
    assert "not an image topic" in run("run", "ros2:/camera/camera_info", status=1)


def test_learning_follows_odometry_and_the_services(peer, start):
    camera, odometry = Camera(peer), peer.advertise("/odom", m.ODOMETRY)
    stanley = ["-p", "model.kind:=stanley", "-p", "model.half_life_s:=100", "-p", "ros2.odometry_topic:=odom"]
    node = start("ros2:/camera/image_raw", *m.PATIENT, *stanley)
    camera.connect()
    odometry.wait_for_subscriber()
    red, blue = ((m.drive()[:4] * tint).astype(np.uint8) for tint in ([1, 0.4, 0.4], [0.4, 0.4, 1]))

    def sees_road(frames, speed_mps):
        def tell():
            odometry.send(m.odometry(speed_mps, 1))
            time.sleep(0.02)

        last = camera.send(frames, tell)[-1]
        return until(lambda: [line for line in node.fresh() if line["stamp_ns"] == last])[0]["road_fraction"] > 0.1

    assert sees_road(red, 1.0)
    assert not sees_road(blue, -1.0), "it does not learn in reverse"
    peer.trigger("/roadseg/pause_learning")
    assert not sees_road(blue, 1.0)
    peer.trigger("/roadseg/resume_learning")
    assert sees_road(blue, 1.0) and sees_road(red, 0.0)
    peer.trigger("/roadseg/reset_learning")
    assert sees_road(blue, 1.0) and not sees_road(red, 0.0)


def test_it_takes_a_launch_file_s_names_and_parameters(peer, start, tmp_path):
    (tmp_path / "params.yaml").write_text(
        "/**:\n  ros__parameters: {robot_name: r2, model: {smoothing_s: 0.2}}\n"
        "robot:\n  front:\n    ros__parameters:\n      vehicle.width_m: 1\n      model: {smoothing_s: 0.1}\n"
        "other:\n  ros__parameters: {vehicle.width_m: 9}\n"
    )
    masks, clock = peer.subscribe("/robot/road", m.IMAGE), peer.advertise("/clock", "rosgraph_msgs/msg/Clock")
    arguments = "--ros-args --ros-args -r __node:=front -r __ns:=/robot -r ~/mask:=road -p use_sim_time:=True"
    arguments += f" --params-file {tmp_path}/params.yaml --log-level info"
    start("demo", "--realtime", "--size", "320x180", "--ros2", *arguments.split(), ROS_LOCALHOST_ONLY="1")

    tick = m.make("rosgraph_msgs/msg/Clock", clock=m.time_of(42 * 10**9))
    until(lambda: clock.send(tick) or 42 * 10**9 in map(m.stamp_of, masks.all()))
    endpoints = peer.endpoints()
    assert ("rt/robot/front/scan_marking", "sensor_msgs::msg::dds_::LaserScan_") in endpoints
    assert {kind for name, kind in endpoints if name == "rt/clock"} == {"rosgraph_msgs::msg::dds_::Clock_"}
    assert not [name for name, _ in endpoints if "tf_static" in name or "roadseg" in name]

    values = {"values": types.sequence[idl("rcl_interfaces/msg/ParameterValue")]}
    names = ["vehicle.width_m", "model.smoothing_s", "use_sim_time"]
    service = ("/robot/front/get_parameters", "rcl_interfaces/srv/GetParameters", {"names": types.sequence[str]})
    width, smoothing, simulated = peer.call(*service, values, names=names).values
    assert (width.double_value, smoothing.double_value, simulated.bool_value) == (1, 0.1, True)


def test_another_domain_hears_nothing(peer, start):
    here, there = (one.subscribe("/roadseg/mask", m.IMAGE) for one in (peer, Peer(0)))
    start("demo", "--realtime", "--size", "320x180", "--ros2")
    assert here.wait(30) and not there.all()


@pytest.mark.parametrize(
    "arguments, words",
    [
        ("-p roadseg:model.half_life:=1", "model.half_life is no setting"),
        ("-p model.half_life_s:=-1", "model.half_life_s is -1"),
        ("-p use_sim_time:=yes!", "use_sim_time"),
        ("-r ~/mask:=~/grid", "two topics"),
        ("-r __ns:=robot", "namespace"),
        ("--params-file missing.yaml", "missing.yaml"),
        ("--masks out", "before --ros-args"),
    ],
)
def test_bad_ros_arguments_are_refused_by_name(peer, arguments, words):
    assert words in run("run", "demo", "--ros2", "--ros-args", *arguments.split(), status=2)


def test_the_shipped_nav2_and_rviz_settings_name_our_topics_and_expire():
    nav2, rviz = (yaml.safe_load((ROOT / "launch" / name).read_text()) for name in ("nav2.yaml", "roadseg.rviz"))
    local, whole = (nav2[name][name]["ros__parameters"] for name in ("local_costmap", "global_costmap"))
    for layer in (local["road_layer"], whole["road_layer"]):
        reach_m = max(layer["road_edge"]["obstacle_max_range"], layer["road_surface"]["raytrace_max_range"])
        assert min(local["width"], local["height"]) >= 2 * reach_m
        sources = [layer[name] for name in layer["observation_sources"].split()]
        assert all(m.TOPICS[one["topic"]] == SCAN for one in sources)
        assert [(one["marking"], one["clearing"]) for one in sources] == [(True, False), (False, True)]
    assert all(0 < local["road_layer"][name]["expected_update_rate"] < 1 for name in ("road_edge", "road_surface"))
    assert "speed_limit_topic" not in nav2["controller_server"]["ros__parameters"]

    monitor = nav2["collision_monitor"]["ros__parameters"]
    sources = [monitor[name] for name in monitor["observation_sources"]]
    assert {one["type"]: m.TOPICS[one["topic"]] for one in sources} == {"scan": SCAN, "range": "sensor_msgs/msg/Range"}
    assert all(0 < one["source_timeout"] <= 0.5 for one in sources)
    stop, *limits = (monitor[name] for name in monitor["polygons"])

    def stops(speed_mps, range_m):
        zones = (stop[name] for name in stop["velocity_polygons"])
        zone = next(zone for zone in zones if zone["linear_min"] <= speed_mps <= zone["linear_max"])
        corners = np.array(yaml.safe_load(zone["points"]))
        return ((corners.min(0) < [range_m, 0]) & ([range_m, 0] < corners.max(0))).all()

    assert stop["action_type"] == "stop" and all(stops(speed_mps, 0) for speed_mps in (0.005, 0.1, 0.5, 1.5, 9))
    assert not stops(0, 0) and not stops(0.1, 1), "it can turn away, and go on"
    assert all(one["linear_limit"] > 0 and one["angular_limit"] > 10 for one in limits)
    displays = rviz["Visualization Manager"]["Displays"]
    assert set() < {one["Topic"]["Value"] for one in displays if "Topic" in one} < m.TOPICS.keys()
