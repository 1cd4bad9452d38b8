"""The installed wheel, against the program."""

import os
import re
import runpy
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from program import ROOT, read_report, run

import roadseg

FPS, FRAMES = 10, 12
MOUNTED = {"calibration": {"field_of_view_deg": 70}, "mount": {"height_m": 1.5, "pitch_deg": 5}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The demo's frames, and what the program makes of them."""
    folder = tmp_path_factory.mktemp("demo")
    outputs = [f"--{name}={folder / name}" for name in ("masks", "probability", "report")]
    run("run", "demo", "--fps", FPS, "--frames", FRAMES, "--record", folder / "a.mkv", *outputs)
    return folder


@pytest.fixture(scope="module")
def frames(folder):
    decode = f"ffmpeg -v error -i {folder}/a.mkv -f rawvideo -pix_fmt rgb24 -".split()
    return np.frombuffer(subprocess.check_output(decode), np.uint8).reshape(FRAMES, 360, 640, 3)


def mask_of(picture, config=None, **options):
    return roadseg.Model(config).segment(picture, **options).mask


def test_it_gives_the_program_s_masks_and_report(folder, frames):
    model = roadseg.Model(MOUNTED)
    roads = [model.segment(frame, time_s=number / FPS) for number, frame in enumerate(frames)]
    for number, (road, line) in enumerate(zip(roads, read_report(folder / "report"), strict=True)):
        for name, pixels in (("masks", road.mask), ("probability", road.probability)):
            assert np.array_equal(pixels, cv2.imread(str(folder / name / f"{number:06}.png"), cv2.IMREAD_GRAYSCALE))
        assert np.allclose(road.path_m, line.pop("path_m"), atol=0.001)
        own = {name: getattr(road, name) for name in line}
        for name in ("stamp_source", "segment_us", "latency_us"):
            assert type(own.pop(name)) is type(line.pop(name))
        assert own == pytest.approx(line, abs=0.001)
    x_m, y_m = road.grid_corner_m
    assert road.grid[int(-y_m / road.grid_cell_m), int((8 - x_m) / road.grid_cell_m)] == 0
    assert set(road.grid.ravel()) == {-1, 0, 100} and road.speed_mps == pytest.approx(12, abs=1.2)


def test_a_mask_outlives_its_result_and_later_frames(frames):
    model = roadseg.Model()
    mask = model.segment(frames[0]).mask
    copy = mask.copy()
    for _ in range(8):
        assert model.segment(np.zeros_like(frames[0])).state == "blind"
    assert copy.any() and np.array_equal(mask, copy)


def test_every_view_gives_the_mask_of_its_copy(frames):
    rgb, padded = frames[0], np.dstack([frames[0], frames[0][..., 0]])
    views = [rgb[20:-9, 33:-50], rgb[::2], rgb[::2, ::2], rgb[..., ::-1], rgb[:, ::-1], rgb[::-1], rgb[..., 1]]
    for view in [
        *views,
        np.asfortranarray(rgb),
        padded[..., :3],
        padded[..., 2::-1],
        np.broadcast_to(rgb[:1], rgb.shape),
    ]:
        assert np.array_equal(mask_of(view), mask_of(np.ascontiguousarray(view)))
    assert np.array_equal(mask_of(rgb), mask_of(padded)) and mask_of(rgb).any()
    assert np.array_equal(mask_of(rgb), mask_of(rgb[..., ::-1].copy(), order="bgr"))


def test_grey_yuyv_and_a_camera_that_hangs_upside_down_find_the_same_road(frames):
    rgb, yuyv = frames[0], cv2.cvtColor(frames[0], cv2.COLOR_RGB2YUV_YUYV)
    for mask in (
        mask_of(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)),
        mask_of(yuyv),
        mask_of(yuyv[..., ::-1], order="uyvy"),
        mask_of(rgb[::-1, ::-1], {"source": {"upside_down": True}}),
    ):
        assert (mask == mask_of(rgb)).mean() > 0.97


def test_settings_come_from_a_file_or_a_dict_and_odometry_comes_first(frames):
    road = roadseg.Model(ROOT / "calibration/rover.toml").segment(frames[0], speed_mps=1.5, yaw_rate_dps=-2)
    assert (road.speed_mps, road.yaw_rate_dps, road.grid_cell_m) == (1.5, -2, 0.05)
    outline = {"polygon_fraction": np.array([[0, 1], [0, 0.8], [1, 0.8], [1, 1]], np.float32), "mask_image": None}
    road = roadseg.Model({"model": {"own_vehicle": outline}}).segment(frames[0])
    assert road.mask[250].any() and not road.mask[300:].any()
    assert road.clear_range_m is road.speed_limit_mps is road.path_m is road.grid is None


def test_learning_pauses_resumes_and_resets(frames):
    model = roadseg.Model({"model": {"kind": "stanley", "half_life_s": 100}})
    red, blue = ((frames[0] * tint).astype(np.uint8) for tint in ([1, 0.4, 0.4], [0.4, 0.4, 1]))

    def sees_road(picture):
        return [model.segment(picture) for _ in range(3)][-1].road_fraction > 0.1

    assert sees_road(red)
    model.pause_learning()
    assert not sees_road(blue) and sees_road(red)
    model.reset_learning()
    model.resume_learning()
    assert sees_road(blue)
    model.pause_learning()
    assert not sees_road(red)


def test_other_threads_run_during_a_call(frames):
    model, large, is_inside, seen = roadseg.Model(), frames[0].repeat(6, 0).repeat(6, 1), [False], []

    def work():
        while not seen and work.calls < 2000:
            is_inside[0], work.calls = True, work.calls + 1
            model.segment(large)
            is_inside[0] = False

    # With no forced switches, this thread runs only where the other lets go of the GIL.
    interval, work.calls, worker = sys.getswitchinterval(), 0, threading.Thread(target=work)
    sys.setswitchinterval(1000)
    try:
        worker.start()
        seen.append(is_inside[0])
        model.pause_learning()
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert seen == [True]


PICTURE = np.zeros((90, 160, 3), np.uint8)


@pytest.mark.parametrize(
    "picture, options, error, words",
    [
        (None, {}, TypeError, "NoneType, not a numpy array"),
        (PICTURE.astype(np.float32), {}, TypeError, "dtype is float32"),
        (PICTURE.transpose(2, 0, 1), {}, ValueError, "shape is [3, 90, 160]"),
        (PICTURE[None], {}, ValueError, "shape"),
        (PICTURE[:0], {}, ValueError, "160x0"),
        (PICTURE[:, :159, :2], {}, ValueError, "even width"),
        (PICTURE, {"order": "gbr"}, ValueError, "order"),
        (PICTURE, {"time_s": float("nan")}, ValueError, "time_s"),
        (PICTURE, {"time_s": 1.7e18}, ValueError, "time_s"),
        (PICTURE, {"lean": "up"}, ValueError, "lean"),
    ],
)
def test_a_bad_call_is_refused_by_name(picture, options, error, words):
    with pytest.raises(error, match=re.escape(words)):
        roadseg.Model().segment(picture, **options)


def test_bad_settings_are_refused_by_name():
    endless = {}
    endless["model"] = endless
    for config, words in [
        ({"model": {"half_life": 1}}, "half_life"),
        ({"mount": {"height_m": -1}}, "mount.height_m"),
        ({"mount": {"height_m": 1}}, "needs the camera"),
        ({"mount": {"height_m": object()}}, "config.mount.height_m"),
        ("missing.toml", "missing.toml"),
        (endless, "nested too deeply"),
        (3, "config"),
    ]:
        with pytest.raises((ValueError, TypeError), match=words):
            roadseg.Model(config)


def test_the_wheel_is_small_serves_every_python_and_names_its_terms():
    (wheel,) = Path(os.environ["WHEEL_FOLDER"]).glob("*.whl")
    assert wheel.stat().st_size < 5e6 and "cp39-abi3" in wheel.name and ROOT not in Path(roadseg.__file__).parents
    with zipfile.ZipFile(wheel) as files:
        (metadata,) = (files.read(name).decode() for name in files.namelist() if name.endswith("METADATA"))
    assert re.search("License-Expression: .*non-commercial", metadata)
    members = [*vars(roadseg.Model).items(), *vars(roadseg.Segmentation).items()]
    assert all(member.__doc__ for name, member in members if not name.startswith("_"))


def test_the_examples_run(folder, frames):
    command = [sys.executable, ROOT / "examples/video_cv2.py", folder / "a.mkv"]
    assert subprocess.check_output(command, text=True).count("tracking") == FRAMES
    pilot = runpy.run_path(str(ROOT / "examples/donkey_part.py"))["RoadPilot"](MOUNTED)
    angle, throttle = pilot.run(frames[0])
    assert abs(angle) < 0.1 and throttle == 1 and pilot.run(None) == pilot.run(frames[0] // 40) == (0, 0)

    report = (folder / "report").read_text()
    commands = subprocess.check_output([sys.executable, ROOT / "examples/steer.py"], input=report, text=True)
    speeds = [float(line.split()[0]) for line in commands.splitlines()]
    assert len(speeds) == FRAMES + 1 and min(speeds[:-1]) > 5 and speeds[-1] == 0
