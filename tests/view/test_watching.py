"""The page always says what is going on."""

import os
import re
import subprocess
import time

import pytest
from form import settings_of
from playwright.sync_api import expect
from program import PROGRAM, run, until

DEMO = ("demo", "--realtime")
MOUNT = ("--fov", 70, "--ros-args", "-p", "mount.height_m:=1.5", "-p", "mount.pitch_deg:=5")


def states_over(page, seconds):
    page.evaluate("""() => {
        window.seen = new Set([document.body.dataset.state]);
        new MutationObserver(() => seen.add(document.body.dataset.state)).observe(document.body, { attributes: true });
    }""")
    time.sleep(seconds)
    return set(page.evaluate("[...seen]"))


def test_a_folder_of_photos_ends_and_stays_to_be_set_up_on(page, video, tmp_path):
    subprocess.run(["ffmpeg", "-v", "error", "-i", video, "-frames:v", "3", tmp_path / "%d.jpg"], check=True)
    with subprocess.Popen([PROGRAM, "run", tmp_path, "--view", "0"], stderr=subprocess.PIPE, text=True) as node:
        try:
            link = re.search(r"http://\S+", node.stderr.readline())[0]
            assert any("the view stays" in line for line in node.stderr)
            page.goto(link)
            expect(page.locator("#state")).to_have_text("ended")
            expect(page.locator("#picture")).to_be_visible()
            expect(page.locator("#notice")).to_be_hidden()
            page.click("#setup")
            page.fill("#field_of_view_deg", "70")
            assert settings_of(page)["calibration"]["field_of_view_deg"] == 70
            node.terminate()
            assert node.wait(30) == 0
        finally:
            node.kill()


def test_beside_another_output_the_page_hears_of_the_end_and_the_log_says_why_it_is_short(page, start, video):
    node = start(*DEMO, "--frames", 150, "--view", "0")
    page.goto(node.link())
    assert node.process.wait(60) == 0
    expect(page.locator("#status")).to_contain_text("ended the source has no more frames, and roadseg has finished")
    assert "give --view alone" in run("run", video, "--view", "0", "--report", os.devnull)


@pytest.mark.parametrize("width, height", [(1366, 657), (390, 720), (844, 390)])
def test_the_figures_and_the_picture_are_on_the_first_screen(page, start, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(start(*DEMO, "--view", "0").link())
    for part in ("#state", "#range", "#speed", "#limited-by", "#path-range", "#picture"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    expect(page.locator("#path-range")).to_contain_text(" m, ")
    assert page.get_attribute("#path", "points") and page.get_attribute("#map-path", "points")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_colours_are_explained_and_the_layer_can_be_chosen(page, start):
    page.goto(start(*DEMO, "--view", "0").link())
    expect(page.locator("#key")).to_contain_text("The path to drive")
    for name, shown in (("Probability", {"#probability"}), ("Neither", set()), ("Mask", {"#mask"})):
        page.get_by_role("button", name=name).click()
        for layer in ("#mask", "#probability"):
            expect(page.locator(layer)).to_be_visible(visible=layer in shown)
        assert all(page.locator(layer).bounding_box() == page.locator("#picture").bounding_box() for layer in shown)


def test_a_link_outlives_a_restart_with_a_kept_token_and_else_says_that_there_is_a_new_one(page, start, tmp_path):
    kept, view = {"ROADSEG_VIEW_TOKEN": "0123456789abcdef" * 2}, ("--view", "0.0.0.0:7700")
    node = start(*DEMO, *view, **kept)
    page.goto("http://127.0.0.1:" + node.link().rsplit(":", 1)[1])
    expect(page.locator("#picture")).to_be_visible()
    node.stop()

    os.mkfifo(tmp_path / "silent")
    node = start(tmp_path / "silent", *view, *MOUNT, **kept)
    expect(page.locator("#notice")).to_contain_text("No frame has come yet")
    expect(page.locator("#picture")).to_be_hidden()
    expect(page.locator("#no-map")).to_have_text("The map comes with the frames.")
    node.stop()

    start(*DEMO, *view)
    expect(page.locator("#notice")).to_contain_text("prints a new link")
    weak = os.environ | {"ROADSEG_VIEW_TOKEN": "secret"}
    assert "32 or more" in run("run", *DEMO, "--view", "0.0.0.0:0", status=2, env=weak)


def test_a_link_of_400_kilobits_is_not_a_lost_node(page, start):
    page.goto(start(*DEMO, "--size", "1280x720", "--view", "0").link())
    expect(page.locator("#state")).to_have_text("tracking")
    link, rates = page.context.new_cdp_session(page), {"downloadThroughput": 50_000, "uploadThroughput": 50_000}
    link.send("Network.enable")
    link.send("Network.emulateNetworkConditions", {"offline": False, "latency": 300} | rates)
    first = page.get_attribute("#picture", "src")
    assert states_over(page, 7) == {"tracking"} and page.get_attribute("#picture", "src") != first


def test_three_frames_in_ten_seconds_are_not_stale(page, start):
    node = start(*DEMO, "--fps", 0.3, "--view", "0")
    page.goto(node.link())
    until(lambda: len(node.fresh()) >= 2)
    expect(page.locator("#state")).to_have_text("tracking")
    assert states_over(page, 7) == {"tracking"} and page.inner_text("#rate") == "0.3 Hz"
