"""Headless Chromium, and what every page is held to."""

import os
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

from .programs import TOOLS, browser, require_or_skip

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Imitating a graphics card takes a sixth of a browser test's time.
_NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"]
WIDTHS = {"phone": 390, "desktop": 1200}
_AXE = TOOLS / "node_modules" / "axe-core" / "axe.min.js"
# Describing each element that passed, and sending that back, would take longer than the checks do.
_FIND_VIOLATIONS = "axe.run({preload: false, resultTypes: ['violations']}).then(found => found.violations)"


@asynccontextmanager
async def chromium():
    program = require_or_skip("Chromium", browser())
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(executable_path=program, args=[*OFFLINE, *_NO_GPU])
        yield launched
        await launched.close()


async def open_tab(launched, web, user_id=None, **options):
    """With cookies of its own. `page.complaints` gathers errors, breaches of policy and requests to other sites."""
    context = await launched.new_context(base_url=web.url, viewport={"width": 1200, "height": 844}, **options)
    expect.set_options(timeout=30_000)  # As for actions, since the machine may be busy.
    if user_id:
        await context.add_cookies([web.cookie(user_id)])
    page = await context.new_page()
    page.complaints = []

    def note_message(message):
        # Chromium reports each 4xx page as an error, and tests ask for those on purpose.
        if message.type == "error" and "Failed to load resource" not in message.text:
            page.complaints.append(message.text)

    def note_request(request):
        if not request.url.startswith((web.url, "data:")):
            page.complaints.append(request.url)

    page.on("console", note_message)
    page.on("pageerror", lambda error: page.complaints.append(str(error)))
    page.on("request", note_request)
    return page


async def take_screenshot(page, name):
    """Into the test's folder, for a person who has asked to look."""
    if os.environ.get("STUDYMATE_TEST_SCREENSHOTS"):
        await page.screenshot(path=f"{name}.png", full_page=True, caret="initial")


async def check_page(page, name):
    """At both widths it fits and axe finds nothing."""
    # Evaluated, since the page's policy would refuse a script tag.
    await page.evaluate(_AXE.read_text())
    for device, width in WIDTHS.items():
        await page.set_viewport_size({"width": width, "height": 844})
        await take_screenshot(page, f"{name}-{device}")
        assert await page.evaluate("document.documentElement.scrollWidth") <= width
        violations = await page.evaluate(_FIND_VIOLATIONS)
        assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == []
    assert page.complaints == []
