"""The node against real rclpy, with no Fast DDS profile."""

import io
import itertools
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import OccupancyGrid, Odometry
from nav_msgs.msg import Path as PathMessage
from PIL import Image as Pillow
from program import run, until
from rcl_interfaces import srv
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, LaserScan, Range
from std_srvs.srv import Trigger

DOMAINS = itertools.count(101)
DEMO = ["demo", "--realtime", "--ros2"]
PATIENT = ["--ros-args", "-p", "live.stale_after_ms:=5000"]
# These wheels have no types for /tf_static and the speed limit.
TOPICS = {
    "/roadseg/mask": Image,
    "/roadseg/mask/compressed": CompressedImage,
    "/roadseg/probability": Image,
    "/roadseg/overlay/compressed": CompressedImage,
    "/roadseg/camera_info": CameraInfo,
    "/roadseg/grid": OccupancyGrid,
    "/roadseg/scan_marking": LaserScan,
    "/roadseg/scan_clearing": LaserScan,
    "/roadseg/clear_range": Range,
    "/roadseg/path": PathMessage,
    "/diagnostics": DiagnosticArray,
}


@pytest.fixture
def ros(monkeypatch):
    """A spinning node, in a domain that is the test's own."""
    for name in ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE", "RMW_IMPLEMENTATION"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ROS_DOMAIN_ID", str(next(DOMAINS)))
    rclpy.init()
    node, executor = rclpy.create_node("peer"), SingleThreadedExecutor()
    executor.add_node(node)
    spinner = threading.Thread(target=executor.spin)
    spinner.start()
    yield node
    executor.shutdown()
    spinner.join()
    node.destroy_node()
    rclpy.shutdown()


def subscribe(ros, name, kind, qos=100, keep=lambda message: message):
    inbox = []
    ros.create_subscription(kind, name, lambda message: inbox.append(keep(message)), qos)
    return inbox


def call(ros, name, kind, **request):
    client = ros.create_client(kind, f"/roadseg/{name}")
    assert client.wait_for_service(30)
    reply = client.call_async(kind.Request(**request))
    until(reply.done)
    return reply.result()


def stamp_of(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


@pytest.fixture(scope="module", params=["640x480", "1280x720"])
def video(request, tmp_path_factory):
    """A minute at 30 Hz. The demo itself renders these sizes too slowly to load the socket."""
    folder = tmp_path_factory.mktemp("video")
    run("run", "demo", "--frames", 30, "--size", request.param, "--overlay", folder / "second.mp4")
    command = "ffmpeg -v error -stream_loop 59 -i second.mp4 -c copy minute.mp4"
    subprocess.run(command.split(), check=True, cwd=folder)
    return folder / "minute.mp4"


@pytest.mark.parametrize("qos", [10, qos_profile_sensor_data], ids=["reliable", "best_effort"])
def test_295_of_300_masks_arrive_through_the_usual_socket_buffer(ros, start, video, qos):
    assert int(Path("/proc/sys/net/core/rmem_default").read_text()) <= 208 * 1024, "a larger one proves nothing"
    stamps = subscribe(ros, "/roadseg/mask", Image, qos, stamp_of)
    node = start(video, "--realtime", "--ros2", *PATIENT)
    until(lambda: stamps)
    first = len(node.fresh())
    until(lambda: len(node.fresh()) >= first + 330, seconds=90)
    node.stop()
    sent = {line["stamp_ns"] for line in node.fresh()[first : first + 300]}
    print(f"{len(sent & set(stamps))} of 300")
    assert len(sent & set(stamps)) >= 295


@pytest.mark.parametrize("name, kind", [("twist", Twist), ("twist_stamped", TwistStamped)])
def test_every_topic_is_read(ros, start, name, kind):
    got = {topic: subscribe(ros, topic, type_) for topic, type_ in (TOPICS | {"/roadseg/cmd_vel": kind}).items()}
    node = start(*DEMO, "--size", "320x180", *PATIENT, "-p", f"ros2.cmd_vel:={name}")
    until(lambda: all(got.values()) and len(node.fresh()) > 60)
    assert "roadseg" in ros.get_node_names()
    node.stop()

    line = node.fresh()[50]
    (mask, png, info, grid, marks, clears, clear, path) = (
        next(message for message in got[f"/roadseg/{topic}"] if stamp_of(message) == line["stamp_ns"])
        for topic in [
            "mask",
            "mask/compressed",
            "camera_info",
            "grid",
            "scan_marking",
            "scan_clearing",
            "clear_range",
            "path",
        ]
    )
    pixels = np.asarray(mask.data).reshape(180, 320)
    assert (pixels == 255).mean() == pytest.approx(line["road_fraction"], abs=1e-4)
    assert png.format.startswith("mono8; png") and (np.asarray(Pillow.open(io.BytesIO(png.data))) == pixels).all()
    assert info.width == 320 and set(grid.data) == {-1, 0, 100} and len(marks.ranges) == len(clears.ranges) == 181
    assert clear.range == pytest.approx(line["clear_range_m"], abs=0.002)
    points = [[pose.pose.position.x, pose.pose.position.y] for pose in path.poses]
    assert np.allclose(points, line["path_m"], atol=0.001) and path.header.frame_id == "base_link"
    assert max(got["/roadseg/probability"][0].data) > 200
    assert Pillow.open(io.BytesIO(got["/roadseg/overlay/compressed"][0].data)).size == (320, 180)
    assert got["/diagnostics"][-1].status[0].message.startswith("tracking")

    twists = [getattr(message, "twist", message) for message in got["/roadseg/cmd_vel"]]
    wanted = [line["speed_limit_mps"], line["speed_limit_mps"] * line["steer_curvature_per_m"]]
    assert any(np.allclose([twist.linear.x, twist.angular.z], wanted, atol=0.001) for twist in twists)
    assert wanted[0] > 1 and twists[-1] == Twist(), "a node that ends leaves a stop"


def test_every_service_answers(ros, start):
    node = start(*DEMO, "--size", "320x180", *PATIENT, "-p", "vehicle.width_m:=1.5")
    for name in ["pause_learning", "resume_learning", "reset_learning", "lean_left", "lean_right", "lean_none"]:
        reply = call(ros, name, Trigger)
        assert reply.success and reply.message in node.log()

    names = call(ros, "list_parameters", srv.ListParameters).result.names
    assert {"use_sim_time", "vehicle.width_m", "ros2.oldest_image_s"} < set(names)
    values = call(ros, "get_parameters", srv.GetParameters, names=names).values
    assert values[names.index("vehicle.width_m")].double_value == 1.5
    types = call(ros, "get_parameter_types", srv.GetParameterTypes, names=names).types
    descriptors = call(ros, "describe_parameters", srv.DescribeParameters, names=names).descriptors
    assert list(types) == [value.type for value in values] == [one.type for one in descriptors] and all(types)
    change = [Parameter("vehicle.width_m", value=2.0).to_parameter_msg()]
    assert not call(ros, "set_parameters", srv.SetParameters, parameters=change).results[0].successful
    assert not call(ros, "set_parameters_atomically", srv.SetParametersAtomically, parameters=change).result.successful


def test_images_odometry_and_a_camera_info_that_was_latched_come_in(ros, start):
    info = CameraInfo(width=160, height=90, k=[114.0, 0.0, 79.5, 0.0, 114.0, 44.5, 0.0, 0.0, 1.0])
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    ros.create_publisher(CameraInfo, "/camera/camera_info", latched).publish(info)
    images, odometry = ros.create_publisher(Image, "/camera/image_raw", 1), ros.create_publisher(Odometry, "/odom", 1)
    mount = ["-p", "mount.height_m:=1.5", "-p", "mount.pitch_deg:=5", "-p", "ros2.odometry_topic:=/odom"]
    node = start("ros2:/camera/image_raw", *PATIENT, *mount)

    def send():
        moving, noise = Odometry(), np.random.default_rng().integers(60, 200, 90 * 160, np.uint8)
        moving.twist.twist.linear.x = 2.5
        image = Image(width=160, height=90, step=160, encoding="mono8", data=noise.tobytes())
        image.header.stamp = ros.get_clock().now().to_msg()
        odometry.publish(moving)
        images.publish(image)
        time.sleep(0.05)

    until(lambda: send() or any(line.get("speed_mps") == 2.5 and line["pitch_deg"] for line in node.fresh()))
