"""Messages as rosbags defines them, so that nothing here comes from roadseg's own definitions."""

import io
import math
import subprocess
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image as Pillow
from program import run
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

STORE = get_typestore(Stores.ROS2_JAZZY)
STORE.register(
    get_types_from_msg("std_msgs/Header header\nbool percentage\nfloat64 speed_limit", "nav2_msgs/msg/SpeedLimit")
)
for name, text in {
    "foxglove_msgs/msg/CompressedImage": "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format",
    "foxglove_msgs/msg/CompressedVideo": "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format",
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": "std_msgs/Header header\nint32 width\nint32 height\n"
    "string encoding\nuint64 pts\nuint8 flags\nbool is_bigendian\nuint8[] data",
}.items():
    STORE.register(get_types_from_msg(text, name))
IMAGE, COMPRESSED, INFO = (f"sensor_msgs/msg/{name}" for name in ("Image", "CompressedImage", "CameraInfo"))
ODOMETRY = "nav_msgs/msg/Odometry"
MOUNT = ["--ros-args", "-p", "mount.height_m:=1.5", "-p", "mount.pitch_deg:=5"]
PATIENT = ["--ros-args", "-p", "live.stale_after_ms:=5000"]
START_NS = 1_700_000_000_123_456_789

TOPICS = {
    "/roadseg/mask": IMAGE,
    "/roadseg/mask/compressed": COMPRESSED,
    "/roadseg/probability": IMAGE,
    "/roadseg/overlay/compressed": COMPRESSED,
    "/roadseg/camera_info": INFO,
    "/roadseg/grid": "nav_msgs/msg/OccupancyGrid",
    "/roadseg/scan_marking": "sensor_msgs/msg/LaserScan",
    "/roadseg/scan_clearing": "sensor_msgs/msg/LaserScan",
    "/roadseg/clear_range": "sensor_msgs/msg/Range",
    "/roadseg/path": "nav_msgs/msg/Path",
    "/roadseg/speed_limit": "nav2_msgs/msg/SpeedLimit",
    "/diagnostics": "diagnostic_msgs/msg/DiagnosticArray",
    "/tf_static": "tf2_msgs/msg/TFMessage",
}


def make(type_name, **fields):
    """A message whose other fields are zero."""

    def zero(kind, detail):
        match kind.name:
            case "BASE":
                return {"string": "", "bool": False}.get(detail[0], 0)
            case "NAME":
                return make(detail)
        (inner_kind, inner), count = detail
        if inner_kind.name == "BASE" and inner[0] != "string":
            return np.zeros(count if kind.name == "ARRAY" else 0, dtype=inner[0].replace("byte", "uint8"))
        return []

    return STORE.types[type_name](**{name: zero(*kind) for name, kind in STORE.fielddefs[type_name][1]} | fields)


def time_of(stamp_ns):
    return make("builtin_interfaces/msg/Time", sec=stamp_ns // 10**9, nanosec=stamp_ns % 10**9)


def header(stamp_ns):
    return make("std_msgs/msg/Header", stamp=time_of(stamp_ns), frame_id="front_optical")


def stamp_of(message):
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


@cache
def drive(size="320x180", frames=20):
    """The demo at 10 Hz, as RGB arrays."""
    width, height = map(int, size.split("x"))
    with TemporaryDirectory() as folder:
        run("run", "demo", "--size", size, "--fps", 10, "--frames", frames, "--record", f"{folder}/a.mkv")
        decode = f"ffmpeg -v error -i {folder}/a.mkv -f rawvideo -pix_fmt rgb24 -".split()
        return np.frombuffer(subprocess.check_output(decode), np.uint8).reshape(frames, height, width, 3)


def pack(rgb, encoding):
    """The rows of a picture in a ROS encoding. `mono16` has a sensor's 12 bits at its low end."""
    luma = rgb @ [0.299, 0.587, 0.114]
    if encoding.startswith("bayer"):
        rows = np.empty(rgb.shape[:2], np.uint8)
        for place, colour in enumerate(encoding[6:10]):
            rows[place // 2 :: 2, place % 2 :: 2] = rgb[place // 2 :: 2, place % 2 :: 2, "rgb".index(colour)]
        return (rows.astype("<u2") << 8).view(np.uint8) if encoding.endswith("16") else rows
    if encoding == "mono16":
        return (luma.round().astype("<u2") << 4).view(np.uint8)
    y = 16 + luma * 219 / 255
    u, v = 128 + (rgb[..., 2] - luma) * 0.496, 128 + (rgb[..., 0] - luma) * 0.627
    if encoding.startswith("nv"):
        chroma = np.dstack([v, u] if encoding == "nv21" else [u, v])
        chroma = chroma if encoding == "nv24" else chroma[::2, ::2]
        return np.vstack([y, chroma.reshape(-1, y.shape[1])]).round().astype(np.uint8)
    if encoding.startswith("yuv422"):
        order = (y[:, ::2], u[:, ::2], y[:, 1::2], v[:, ::2])
        pixels = np.dstack(order if encoding.endswith("yuy2") else [order[at] for at in (1, 0, 3, 2)]).round()
    else:
        colours = rgb[..., ::-1] if encoding.startswith("bgr") else rgb
        pixels = {"mono8": luma.round(), "rgb8": colours, "bgr8": colours}.get(encoding, np.dstack([colours, luma]))
    return pixels.astype(np.uint8).reshape(len(rgb), -1)


def image(rgb, stamp_ns, encoding="rgb8", padding=0):
    rows = np.pad(pack(rgb, encoding), [(0, 0), (0, padding)], constant_values=77)
    sides = {"height": rgb.shape[0], "width": rgb.shape[1], "step": rows.shape[1]}
    return make(IMAGE, header=header(stamp_ns), encoding=encoding, data=rows.ravel(), **sides)


def encoded(rgb, kind):
    file = io.BytesIO()
    Pillow.fromarray(rgb).save(file, kind)
    return file.getvalue()


def compressed(rgb, stamp_ns, kind="jpeg"):
    data = np.frombuffer(encoded(rgb, kind), np.uint8)
    return make(COMPRESSED, header=header(stamp_ns), format=f"rgb8; {kind} compressed bgr8", data=data)


def h264(frames, b_frames=0):
    """A packet for each frame, with a key frame every eight."""
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    encode = f"ffmpeg -v error -f rawvideo -pix_fmt rgb24 -s {size} -i - -pix_fmt yuv420p -crf 12 -bf {b_frames}"
    encode += " -x264-params keyint=8:scenecut=0:aud=1:repeat-headers=1 -f h264 -"
    delimiter = b"\0\0\0\1\x09"
    stream = subprocess.check_output(encode.split(), input=frames.tobytes())
    return [delimiter + packet for packet in stream.split(delimiter)[1:]]


def packet(type_name, data, stamp_ns, format_):
    """Bytes in any of the types that hold a compressed picture."""
    data = np.frombuffer(data, np.uint8)
    if type_name.startswith("foxglove"):
        return make(type_name, timestamp=time_of(stamp_ns), frame_id="front_optical", data=data, format=format_)
    named = {"format": format_} if type_name == COMPRESSED else {"encoding": format_}
    return make(type_name, header=header(stamp_ns), data=data, **named)


def camera_info(rgb, stamp_ns):
    """The demo's camera."""
    height, width = rgb.shape[:2]
    focal = width / 2 / math.tan(math.radians(35))
    k = np.array([focal, 0, (width - 1) / 2, 0, focal, (height - 1) / 2, 0, 0, 1])
    lens = {"distortion_model": "plumb_bob", "d": np.zeros(5)}
    return make(INFO, header=header(stamp_ns), width=width, height=height, k=k, **lens)


def odometry(speed_mps, stamp_ns):
    message = make(ODOMETRY, header=header(stamp_ns))
    message.twist.twist.linear.x = speed_mps
    return message


def pixels_of(message):
    return np.frombuffer(bytes(message.data), np.uint8).reshape(message.height, message.width)


def iou(a, b):
    return ((a == 255) & (b == 255)).sum() / ((a == 255) | (b == 255)).sum()
