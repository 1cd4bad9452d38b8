"""The page, in a browser."""

import os
import signal
import subprocess
from functools import partial

import pytest
from form import drag, settings_of
from playwright.sync_api import expect
from program import read_report, run, until


def test_frames_advance_and_a_silence_and_a_lost_node_are_announced(page, start, video, tmp_path):
    pipe = tmp_path / "<img src=x onerror=alert(1)> & co"
    os.mkfifo(pipe)
    node = start(
        pipe, "--view", "0", "--fov", 70, "--ros-args", "-p", "mount.height_m:=1.5", "-p", "mount.pitch_deg:=5"
    )
    page.goto(node.link())
    expect(page.locator("#notice")).to_contain_text("No frame has come yet")
    expect(page.locator("#source")).to_have_text(str(pipe))

    send = f"ffmpeg -v error -y -re -stream_loop -1 -i {video} -pix_fmt yuv420p -f yuv4mpegpipe".split()
    with subprocess.Popen([*send, pipe]) as camera:
        try:
            expect(page.locator("#status")).to_have_text("tracking there is road just ahead")
            for _ in range(3):
                expect(page.locator("#picture")).not_to_have_attribute("src", page.get_attribute("#picture", "src"))
            expect(page.locator("#notice")).to_be_hidden()
            for layer in ("#picture", "#mask", "#cells"):
                expect(page.locator(layer)).to_be_visible()
                until(partial(page.locator(layer).evaluate, "image => image.decode().then(() => true, () => false)"))
            assert page.locator("#road-colours div").count() >= 1 and page.get_attribute("#latency", "d")
            expect(page.locator("#range")).to_contain_text(" m")
            expect(page.locator("#speed")).to_be_visible()

            camera.send_signal(signal.SIGSTOP)
            expect(page.locator("#notice")).to_contain_text("No fresh frame")
            for claim in ("#mask", "#probability", "#cells", "#speed"):
                expect(page.locator(claim)).to_be_hidden()
            camera.send_signal(signal.SIGCONT)
            expect(page.locator("#mask")).to_be_visible()

            node.process.send_signal(signal.SIGSTOP)
            expect(page.locator("#notice")).to_contain_text("Connection lost")
            expect(page.locator("#mask")).to_be_hidden()
            node.process.send_signal(signal.SIGCONT)
            expect(page.locator("#mask")).to_be_visible()
            node.stop()
            expect(page.locator("#notice")).to_contain_text("Connection lost")
        finally:
            camera.kill()


def test_dragging_gives_settings_that_run_and_leaves_the_node_alone(page, start, video, tmp_path):
    node = start("demo", "--realtime", "--view", "0")
    page.goto(node.link())
    expect(page.locator("#mask")).to_be_visible()
    own_patch = page.get_attribute("#patch", "d")
    page.click("#setup")
    assert "model" not in settings_of(page)

    drag(page, (0.5, 0.8), (0.4, 0.75))
    (patch,) = settings_of(page)["model"]["patch"]
    assert (patch["left_fraction"] + patch["right_fraction"]) / 2 == pytest.approx(0.4, abs=0.01)
    assert page.get_attribute("#patch", "d") != own_patch
    page.click("#toggle-bonnet")
    drag(page, (0.3, 0.91), (0.3, 0.95))
    assert settings_of(page)["model"]["own_vehicle"]["polygon_fraction"][2] == pytest.approx([0.3, 0.95], abs=0.005)

    page.fill("#height_m", "-1")
    expect(page.locator("#height_m-fault")).to_contain_text("0.03 to 10 m")
    expect(page.locator("#save")).to_be_disabled()
    page.fill("#height_m", "1.2")
    assert settings_of(page)["mount"]["height_m"] == 1.2
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "saved.toml")
    run("run", video, "--config", tmp_path / "saved.toml", "--report", tmp_path / "report")
    assert read_report(tmp_path / "report")[-1]["clear_range_m"] > 5

    page.click("#watch")
    expect(page.locator("#patch")).to_have_attribute("d", own_patch)


def test_the_horizon_the_height_and_the_field_of_view_give_the_mount(page, start, video, tmp_path, request):
    os.mkfifo(tmp_path / "pipe")
    node = start(tmp_path / "pipe", "--view", "0.0.0.0:0")
    send = f"ffmpeg -v error -y -re -stream_loop -1 -i {video} -pix_fmt yuv420p -f yuv4mpegpipe {tmp_path}/pipe"
    request.addfinalizer(subprocess.Popen(send.split()).kill)
    page.goto("http://127.0.0.1:" + node.link().rsplit(":", 1)[1])
    page.click("#setup")
    settings_of(page)
    # The demo's camera looks 5 degrees down with a focal length of 457 px, so its horizon is 40 px above the middle.
    drag(page, (0.5, 0.45), (0.5, 140 / 360))
    assert settings_of(page)["model"]["horizon_fraction"] == pytest.approx(0.389, abs=0.003)
    assert not page.get_attribute("#grid", "d")

    page.fill("#height_m", "1.5")
    page.fill("#field_of_view_deg", "70")
    settings = settings_of(page)
    assert (settings["mount"]["pitch_deg"], settings["mount"]["roll_deg"]) == pytest.approx((5, 0), abs=0.15)
    assert "model" not in settings and page.get_attribute("#grid", "d")
    mark, stage = page.get_by_text("5 m", exact=True).first.bounding_box(), page.locator("#stage").bounding_box()
    assert (mark["y"] + mark["height"] / 2 - stage["y"]) / stage["height"] == pytest.approx(0.763, abs=0.01)

    # A camera whose right side is lower sees the horizon rise to the right.
    drag(page, (0.85, 140 / 360), (0.85, 100 / 360))
    assert settings_of(page)["mount"]["roll_deg"] == pytest.approx(5.1, abs=0.2)


def test_it_fits_a_phone(page, start):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(start("demo", "--realtime", "--view", "0").link())
    for mode in ("#watch", "#setup"):
        page.click(mode)
        expect(page.locator("#mask")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert until(lambda: settings_of(page))
