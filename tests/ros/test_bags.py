"""Bags that rosbags writes and reads."""

import json
import shutil
import subprocess
from pathlib import Path

import messages as m
import numpy as np
import pytest
import yaml
from mcap.reader import make_reader
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from PIL import Image as Pillow
from program import PROGRAM, ROOT, read_report, run, until
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import get_types_from_msg

STAMPS = [m.START_NS + 10**8 * count for count in range(20)]
MCAP, SQLITE = StoragePlugin.MCAP, StoragePlugin.SQLITE3


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def camera(make=m.image, topic="/camera/image_raw", **options):
    return [(topic, make(frame, stamp, **options)) for frame, stamp in zip(m.drive(), STAMPS)]


def write_bag(path, messages, storage=MCAP, compression=None, order=lambda entry: m.stamp_of(entry[1])):
    writer, connections = Writer(Path(path), version=9, storage_plugin=storage), {}
    if compression:
        writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        for topic, message in sorted(messages, key=order):
            kind = message.__msgtype__
            connections[topic] = connections.get(topic) or writer.add_connection(topic, kind, typestore=m.STORE)
            writer.write(connections[topic], m.stamp_of(message) + 5_000_000, m.STORE.serialize_cdr(message, kind))
    return next(file for file in Path(path).iterdir() if file.name != "metadata.yaml")


def replay(source, *arguments, status=0):
    """The masks by their frame's number."""
    shutil.rmtree("masks", ignore_errors=True)
    run("run", source, "--masks", "masks", "--report", "report", "--overwrite", *arguments, status=status)
    return {int(file.stem): np.array(Pillow.open(file)) for file in sorted(Path("masks").iterdir())}


def plain(kind="png"):
    Path(kind).mkdir()
    for number, frame in enumerate(m.drive()):
        Path(f"{kind}/{number:06}.{kind}").write_bytes(m.encoded(frame, kind))
    return replay(kind, "--fps", 10)


def same(masks, others):
    assert masks
    return masks.keys() == others.keys() and all((masks[number] == others[number]).all() for number in masks)


@pytest.mark.parametrize("storage", [MCAP, SQLITE])
@pytest.mark.parametrize("compression", [None, CompressionMode.FILE, CompressionMode.MESSAGE])
def test_a_bag_gives_the_masks_of_the_plain_images(storage, compression):
    name, expected = write_bag("bag", camera(), storage, compression).name, plain()
    file = Path("bag").rename("bag #1? 100%") / name
    before = sorted(file.parent.iterdir())
    for source in (file.parent, file, file.parent / "metadata.yaml"):
        assert same(replay(source), expected)
        assert [line["stamp_ns"] for line in read_report("report")] == STAMPS
    assert sorted(file.parent.iterdir()) == before


@pytest.mark.parametrize("kind", ["png", "jpeg"])
def test_compressed_images_give_the_masks_of_the_same_files(kind):
    assert same(replay(write_bag("bag", camera(m.compressed, kind=kind))), plain(kind))


@pytest.mark.parametrize("encoding", ["rgb8", "bgr8", "rgba8", "bgra8"])
def test_colour_orders_and_padding_change_no_mask(encoding):
    assert same(replay(write_bag("bag", camera(encoding=encoding, padding=7))), plain())


@pytest.mark.parametrize(
    "encoding",
    ["mono8", "yuv422", "yuv422_yuy2", "nv12", "nv21", "nv24", "bayer_rggb16"]
    + [f"bayer_{pattern}8" for pattern in ("rggb", "bggr", "gbrg", "grbg")],
)
def test_other_encodings_give_the_same_picture(encoding):
    # A row of nv24's chroma is two of `pack`'s, which padding would part.
    padding = 0 if encoding == "nv24" else 5
    masks = replay(write_bag("bag", camera(encoding=encoding, padding=padding)), "--record", "seen.mkv")
    decode = ["ffmpeg", "-v", "error", "-i", "seen.mkv", "-frames", "1", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    seen = np.frombuffer(subprocess.check_output(decode), np.uint8).reshape(180, 320, 3)
    sent = m.pack(m.drive()[0], "mono8")[..., None] if encoding == "mono8" else m.drive()[0]
    assert abs(seen.astype(int) - sent).mean() < 4
    assert np.mean([m.iou(masks[number], mask) for number, mask in plain().items()]) > 0.85


@pytest.mark.parametrize("encoding", ["nv12", "nv21", "nv24"])
def test_a_step_that_counts_in_the_chroma_changes_no_mask(encoding):
    messages = camera(encoding=encoding)
    expected = replay(write_bag("usual", messages))
    for _, message in messages:
        message.step = len(message.data) // message.height
    assert same(replay(write_bag("bag", messages)), expected)


@pytest.mark.parametrize("order", ["<", ">"])
def test_twelve_bits_in_sixteen_give_the_masks_of_eight(order):
    messages = camera(encoding="mono16", padding=6)
    for _, message in messages:
        message.is_bigendian = int(order == ">")
        message.data = message.data.view("<u2").astype(f"{order}u2").view(np.uint8)
    assert same(replay(write_bag("deep", messages)), replay(write_bag("bag", camera(encoding="mono8"))))


def test_a_fisheye_is_read_under_either_name_and_with_a_fifth_coefficient_of_zero():
    def ranges(model, count):
        info = m.camera_info(m.drive()[0], STAMPS[0])
        info.distortion_model, info.d = model, np.pad([0.3], (0, count - 1))
        replay(write_bag(f"{model}{count}", [*camera()[:3], ("/camera/camera_info", info)]), *m.MOUNT)
        return [line["clear_range_m"] for line in read_report("report")]

    expected = ranges("equidistant", 4)
    assert min(expected) > 8 and ranges("equidistant", 5) == expected == ranges("fisheye", 4)


@pytest.mark.parametrize("storage", [MCAP, SQLITE])
def test_a_split_bag_plays_in_order_with_or_without_its_metadata(storage):
    Path("bag").mkdir()
    messages, names = camera(), []
    for part, start in enumerate([*range(11), 20][:-1]):
        file = write_bag(f"part{part}", messages[start : start + 1 if part < 10 else None], storage)
        names.append(file.rename(f"bag/bag_{part}{file.suffix}").name)
    expected = plain()
    assert same(replay("bag"), expected)

    metadata = yaml.safe_load(Path("part0/metadata.yaml").read_text())
    metadata["rosbag2_bagfile_information"]["relative_file_paths"] = names
    Path("bag/metadata.yaml").write_text(yaml.dump(metadata))
    assert same(replay("bag"), expected)
    Path("bag", names[3]).unlink()
    assert len(replay("bag", status=3)) == 19


@pytest.mark.parametrize("storage", [MCAP, SQLITE])
@pytest.mark.parametrize("compression", [None, CompressionMode.FILE])
def test_a_bag_that_was_cut_short_keeps_its_frames(storage, compression):
    file, expected = write_bag("bag", camera(), storage, compression), plain()
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 6 // 10])
    Path("bag/metadata.yaml").unlink()
    masks = replay("bag", status=3)
    assert 9 <= len(masks) <= 12 and same(masks, {number: expected[number] for number in range(len(masks))})


@pytest.mark.parametrize("compression", [CompressionType.NONE, CompressionType.LZ4, CompressionType.ZSTD])
def test_a_damaged_chunk_loses_only_its_own_frames(compression):
    with open("a.mcap", "wb") as file:
        writer = McapWriter(file, chunk_size=1000, compression=compression)
        writer.start("ros2")
        channel = writer.register_channel("/image", "cdr", writer.register_schema(m.IMAGE, "ros2msg", b""))
        for (_, message), stamp in zip(camera(), STAMPS):
            writer.add_message(channel, stamp, bytes(m.STORE.serialize_cdr(message, m.IMAGE, little_endian=False)), 0)
        writer.finish()
    assert same(replay("a.mcap"), plain())
    data = bytearray(Path("a.mcap").read_bytes())
    data[len(data) * 21 // 40] ^= 0x55
    Path("a.mcap").write_bytes(data)
    assert len(replay("a.mcap", status=3)) == 19


def test_a_message_that_lies_is_passed_over():
    messages = camera()
    messages[4][1].height = 4000
    assert sorted(replay(write_bag("bag", messages), status=3)) == [*range(4), *range(5, 20)]


def test_several_image_topics_are_listed():
    write_bag("bag", camera(topic="/left/image")[:3] + camera(m.compressed, "/right/image/compressed")[:5])
    assert "--topic: /left/image, /right/image/compressed" in run("run", "bag", status=2)
    assert "no images on /up" in run("run", "bag", "--topic", "/up", status=2)
    assert len(replay("bag", "--topic", "right/image/compressed")) == 5


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.db3.zstd", "a.bag"])
@pytest.mark.parametrize("content", [b"", b"no bag at all, whatever its name says of it" * 50])
def test_a_file_that_is_no_bag_is_refused_by_name(name, content):
    Path(name).write_bytes(content)
    assert name in run("run", name, status=1)


def test_a_bag_s_camera_info_gives_metres_and_its_odometry_gates_learning():
    infos = [("/camera/camera_info", m.camera_info(m.drive()[0], stamp + 1)) for stamp in STAMPS]
    speeds = [("/odom", m.odometry(1 if stamp < STAMPS[10] else -1, stamp - 1)) for stamp in STAMPS]
    tinted = [(topic, m.image(m.drive()[0] // np.uint8([3, 3, 1]), m.stamp_of(image))) for topic, image in camera()]
    write_bag("bag", camera() + infos, SQLITE)
    masks, ranges = replay("bag", *m.MOUNT), [line["clear_range_m"] for line in read_report("report")]
    assert min(ranges) > 8 and same(masks, replay("bag", "--fov", 70, *m.MOUNT))

    write_bag("bare", camera()[:10] + tinted[10:] + speeds)
    assert "no usable CameraInfo" in run("run", "bare", *m.MOUNT, status=2)
    stanley = ["--model", "stanley", "--ros-args"]
    assert replay("bare", *stanley)[19].any()
    assert not replay("bare", *stanley, "-p", "ros2.odometry_topic:=/odom")[19].any()


@pytest.mark.parametrize("storage", [MCAP, SQLITE])
def test_a_bag_written_topic_by_topic_is_played_in_order_of_time(storage):
    messages = camera() + [("/odom", m.odometry(1, stamp - 1)) for stamp in STAMPS]
    write_bag("mixed", messages, storage)
    write_bag("apart", messages, storage, order=lambda entry: entry[0])
    gated = ["--model", "stanley", "--ros-args", "-p", "ros2.odometry_topic:=/odom"]
    masks = replay("apart", *gated)
    assert masks[19].any() and same(masks, replay("mixed", *gated))


def test_rosbags_reads_our_mcap_with_the_original_stamps_and_its_own_definitions():
    dark = [("/camera/image_raw", m.image(m.drive()[0] // 40, STAMPS[-1] + 10**8))]
    write_bag("bag", camera() + dark + [("/camera/camera_info", m.camera_info(m.drive()[0], STAMPS[0]))])
    masks = replay("bag", "--mcap", "out.mcap", *m.MOUNT, "-p", "ros2.publish_camera_transform:=true")

    found = {topic: [] for topic in m.TOPICS}
    with AnyReader([Path("out.mcap")]) as reader:
        assert {one.topic: one.msgtype for one in reader.connections} == m.TOPICS
        for connection in reader.connections:
            ours = get_types_from_msg(connection.msgdef.data, connection.msgtype)
            theirs = get_types_from_msg(m.STORE.generate_msgdef(connection.msgtype, 2)[0], connection.msgtype)
            assert ours == theirs and all(m.STORE.fielddefs[name] == fields for name, fields in ours.items())
        for connection, logged_ns, data in reader.messages():
            message = m.STORE.deserialize_cdr(data, connection.msgtype)
            assert bytes(m.STORE.serialize_cdr(message, connection.msgtype)) == bytes(data)
            assert connection.topic == "/tf_static" or m.stamp_of(message) == logged_ns
            found[connection.topic].append(message)
    assert [m.stamp_of(scan) for scan in found["/roadseg/scan_marking"]] == STAMPS
    assert [m.stamp_of(mask) for mask in found["/roadseg/mask"]][:-1] == STAMPS
    assert same(dict(enumerate(map(m.pixels_of, found["/roadseg/mask"]))), masks)
    assert found["/roadseg/speed_limit"][-1].speed_limit == 1
    assert [one.child_frame_id for one in found["/tf_static"][0].transforms] == ["front_optical"]

    with open("out.mcap", "rb") as file:
        reader = make_reader(file, validate_crcs=True)
        summary = reader.get_summary()
        assert reader.get_header().profile == "ros2" and summary.chunk_indexes
        assert summary.statistics.message_count == len(list(reader.iter_messages()))
    assert {schema.encoding for schema in summary.schemas.values()} == {"ros2msg"}
    for channel in summary.channels.values():
        durability = yaml.safe_load(channel.metadata["offered_qos_profiles"])[0]["durability"]
        assert (channel.message_encoding, durability) == ("cdr", 1 if channel.topic == "/tf_static" else 2)


def test_no_output_replaces_a_part_of_the_bag():
    file = write_bag("bag", camera())
    assert "would replace" in run("run", "bag", "--mcap", file, "--overwrite", status=2)


def test_a_stopped_run_leaves_a_whole_mcap_and_says_that_it_is_incomplete(start):
    node = start("demo", "--realtime", "--size", "320x180", "--mcap", "out.mcap", "--summary", "summary.json")
    until(lambda: len(node.fresh()) > 10)
    node.stop()
    assert len(replay("out.mcap", "--topic", "/roadseg/overlay/compressed")) >= 10
    assert json.loads(Path("summary.json").read_text())["complete"] is False


def test_the_batch_recipe_goes_past_a_bad_file_and_resumes(monkeypatch):
    monkeypatch.setenv("PATH", str(PROGRAM.parent), prepend=":")
    for folder in ("monday", "tuesday"):
        Path(folder).mkdir()
        write_bag(f"{folder}/it's $a drive", camera())
    Path("bad.mcap").write_text("this is no bag")
    Path("list").write_text("\ufeffmonday/it's $a drive\r\nbad.mcap\n\ntuesday/it's $a drive/\n")

    def batch(*flags):
        command = [ROOT / "launch/batch.sh", "list", "out", "--model", "stanley", *flags]
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)

    first = batch()
    assert first.returncode == 1 and "2 done, 0 damaged, 1 failed" in first.stdout, first
    assert "bad.mcap" in first.stdout and "not MCAP" in first.stdout
    written = {file: file.stat().st_mtime_ns for file in Path("out").glob("*/masks/*.png")}
    assert len(written) == 40

    write_bag("mended", camera()).rename("bad.mcap")
    second = batch()
    assert second.returncode == 0 and "3 done, 0 damaged, 0 failed" in second.stdout, second
    assert all(file.stat().st_mtime_ns == at for file, at in written.items())

    assert batch("--mcap", "road.mcap", "--probability=p", "--frames", "2").returncode == 0
    assert [len(list(Path("out").glob(files))) for files in ("*/road.mcap", "*/p/*", "*/masks/*")] == [3, 6, 6]
    assert batch().returncode == 0 and len(list(Path("out").glob("*/masks/*"))) == 60
    assert "unexpected argument '--wrong'" in batch("--wrong").stdout


def test_a_stamp_of_zero_is_a_time_unless_every_image_has_it():
    for name, stamps, expected in [("simulated", [0, 10**8], [0, 10**8]), ("careless", [0, 0], STAMPS[:2])]:
        with Writer(Path(name), version=9) as writer:
            connection = writer.add_connection("/image", m.IMAGE, typestore=m.STORE)
            for frame, stamp, logged in zip(m.drive(), stamps, STAMPS):
                writer.write(connection, logged, m.STORE.serialize_cdr(m.image(frame, stamp), m.IMAGE))
        replay(name)
        assert [line["stamp_ns"] for line in read_report("report")] == expected


def test_parameters_take_lists_as_text_and_say_what_is_wrong():
    write_bag("bag", camera()[:1])
    outline = "model.own_vehicle.polygon_fraction:='[[0, 1], [0, 0.9], [1, 0.9], [1, 1]]'"
    assert replay("bag")[0][-3:].any() and not replay("bag", "--ros-args", "-p", outline)[0][-3:].any()
    assert "`model.smoothing_s`" in run("run", "bag", "--ros-args", "-p", "model.smoothing_s:=0,7", status=2)
    Path("other.yaml").write_text("other: {ros__parameters: {x: 1}}")
    assert "nothing for the node /roadseg" in run("run", "bag", "--ros-args", "--params-file", "other.yaml")
