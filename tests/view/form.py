"""What a user does with the set-up form."""

import tomllib

from playwright.sync_api import expect


def drag(page, start, end):
    """Between two places given as fractions of the picture."""
    page.locator("#stage").scroll_into_view_if_needed()
    box = page.locator("#stage").bounding_box()
    start, end = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end))
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def settings_of(page):
    expect(page.locator("#save")).to_be_enabled()
    return tomllib.loads(page.locator("#toml").input_value())
