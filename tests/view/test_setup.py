"""Setting up never saves a wrong number, and loses no edit."""

import subprocess

import numpy as np
import pytest
from form import drag, settings_of
from PIL import Image
from playwright.sync_api import expect
from program import run, until


@pytest.fixture
def set_up(page, start):
    """Opens the form of a new node, and returns the node."""

    def set_up(*arguments):
        node = start(*arguments, "--view", "0")
        page.goto(node.link())
        expect(page.locator("#mask")).to_be_visible()
        page.click("#setup")
        settings_of(page)
        return node

    return set_up


def test_a_decimal_comma_is_a_point(page, set_up):
    set_up("demo", "--realtime")
    for field, text in (("#height_m", "0,5"), ("#pitch_deg", "1,2")):
        page.fill(field, "")
        page.locator(field).press_sequentially(text)
    assert settings_of(page)["mount"].items() >= {"height_m": 0.5, "pitch_deg": 1.2}.items()


def test_an_empty_or_impossible_field_says_so_and_cannot_be_saved(page, set_up):
    set_up("demo", "--realtime")
    for field, text, words in [
        ("#height_m", "", "Metres need this"),
        ("#field_of_view_deg", "", "Metres need this"),
        ("#height_m", "1,2,3", "Give a number"),
        ("#pitch_deg", "95", "-30 to 80°"),
    ]:
        page.fill(field, text)
        expect(page.locator(f"{field}-fault")).to_contain_text(words)
        expect(page.locator("#save")).to_be_disabled()
        page.click("#undo")
        assert settings_of(page)["mount"]["height_m"] == 1.5


def test_a_fresh_page_checks_the_height_and_sets_no_horizon(page, set_up, video):
    set_up(video, "--realtime")
    for text in ("0", "-1", "500"):
        page.fill("#height_m", text)
        expect(page.locator("#height_m-fault")).to_have_text("Give 0.03 to 10 m.")
        expect(page.locator("#save")).to_be_disabled()
    page.fill("#height_m", "1.5")
    expect(page.locator("#field_of_view_deg-fault")).to_contain_text("Metres need this")
    page.fill("#field_of_view_deg", "70")
    settings = settings_of(page)
    assert "model" not in settings and "pitch_deg" not in settings["mount"] and settings["mount"]["height_m"] == 1.5


def test_the_preview_shows_its_own_state_range_and_map(page, set_up):
    set_up("demo", "--realtime")
    expect(page.locator("#status")).to_contain_text("tracking with these settings")
    expect(page.locator("#cells")).to_be_visible()
    page.fill("#height_m", "0.5")
    until(lambda: float(page.inner_text("#range").split()[0]) < 17)
    drag(page, (0.5, 0.8), (0.5, 0.1))
    expect(page.locator("#state")).to_have_text("blocked")
    page.click("#watch")
    expect(page.locator("#state")).to_have_text("tracking")


def test_a_typed_pitch_keeps_the_tilt_and_clearing_it_keeps_the_horizon(page, set_up):
    set_up("demo", "--realtime")
    drag(page, (0.85, 140 / 360), (0.85, 100 / 360))
    tilted = settings_of(page)["mount"]
    page.fill("#pitch_deg", "3")
    assert settings_of(page)["mount"] == tilted | {"pitch_deg": 3} and tilted["roll_deg"] > 4
    page.fill("#pitch_deg", "")
    assert settings_of(page)["mount"] == tilted


def test_a_bonnet_s_image_comes_back_and_two_patches_remember_the_one(page, set_up, tmp_path):
    Image.fromarray(np.arange(90)[:, None].repeat(160, 1) > 84).save(tmp_path / "bonnet.png")
    (tmp_path / "own.toml").write_text('model.own_vehicle.mask_image = "bonnet.png"')
    set_up("demo", "--realtime", "--config", tmp_path / "own.toml")
    page.click("#toggle-bonnet")
    assert "mask_image" not in settings_of(page)["model"]["own_vehicle"]
    expect(page.locator("#hint")).to_contain_text("replaces the bonnet's image")
    page.click("#toggle-bonnet")
    assert settings_of(page)["model"]["own_vehicle"]["mask_image"] == str(tmp_path / "bonnet.png")
    assert not settings_of(page)["model"]["own_vehicle"]["polygon_fraction"]

    drag(page, (0.5, 0.8), (0.35, 0.75))
    (one,) = settings_of(page)["model"]["patch"]
    page.click("#toggle-ruts")
    left, right = settings_of(page)["model"]["patch"]
    assert (left["right_fraction"], right["left_fraction"]) == (one["left_fraction"], one["right_fraction"])
    page.click("#toggle-ruts")
    assert settings_of(page)["model"]["patch"] == [one]


def test_edits_outlive_a_reload_and_the_node(page, set_up):
    node = set_up("demo", "--realtime")
    drag(page, (0.5, 0.8), (0.4, 0.75))
    page.fill("#height_m", "1,25")
    edited = settings_of(page)
    page.reload()
    page.click("#setup")
    assert settings_of(page) == edited and edited["mount"]["height_m"] == 1.25
    node.stop()
    expect(page.locator("#error")).to_contain_text("does not answer")
    assert settings_of(page) == edited


def test_on_a_phone_the_nearest_handle_is_taken_and_the_keyboard_moves_the_whole_patch(page, set_up):
    page.set_viewport_size({"width": 390, "height": 720})
    set_up("demo", "--realtime")
    page.click("#toggle-bonnet")
    corners = settings_of(page)["model"]["own_vehicle"]["polygon_fraction"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    drag(page, (0.035, 0.98), (0.035, 0.88))
    moved = settings_of(page)["model"]["own_vehicle"]["polygon_fraction"]
    assert moved[0] == pytest.approx([0, 0.9], abs=0.01) and moved[1:] == corners[1:]

    whole, places = page.get_by_label("Patch, whole"), []
    for _ in range(2):
        whole.press("ArrowRight")
        places.append(settings_of(page)["model"]["patch"][0])
    shifts = {edge: round(places[1][edge] - places[0][edge], 3) for edge in places[0]}
    assert shifts == {"left_fraction": 0.005, "right_fraction": 0.005, "top_fraction": 0, "bottom_fraction": 0}


def test_what_the_node_found_is_offered_and_the_restart_is_named(page, set_up, tmp_path):
    run("run", "demo", "--frames", 90, "--record", tmp_path / "a.mkv")
    bonnet = f"-i {tmp_path}/a.mkv -vf drawbox=0:310:640:50:0x202228:fill {tmp_path}/b.mkv"
    subprocess.run(["ffmpeg", "-v", "error", *bonnet.split()], check=True)
    (tmp_path / "car.toml").write_text("mount.height_m = 1.5")
    set_up(tmp_path / "b.mkv", "--realtime", "--fov", 70, "--config", tmp_path / "car.toml")
    expect(page.locator("#use-found")).to_contain_text("°, a bonnet")
    page.click("#use-found")
    settings = settings_of(page)
    assert (settings["mount"]["pitch_deg"], settings["mount"]["yaw_deg"]) == pytest.approx((5, 0), abs=1.5)
    assert settings["model"]["own_vehicle"]["polygon_fraction"][4] == pytest.approx([0.5, 310 / 360], abs=0.04)
    expect(page.locator("#form")).to_contain_text("takes effect after a restart")
