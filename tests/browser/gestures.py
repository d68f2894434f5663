"""Clicks and key presses as a person makes them, without waiting for the page to be ready."""

import asyncio

from playwright.async_api import expect


async def centre(locator):
    await locator.hover()
    box = await locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


async def twice(gesture, apart):
    """Begins the second gesture `apart` seconds after the first one began."""
    pause = asyncio.create_task(asyncio.sleep(apart))
    await gesture()
    await pause
    await gesture()


async def double_click(locator, apart=0.3):
    """The second click hits whatever is in that place by then."""
    point = await centre(locator)
    await twice(lambda: locator.page.mouse.click(*point), apart)


async def double_tap(locator, apart=0.3):
    point = await centre(locator)
    await twice(lambda: locator.page.touchscreen.tap(*point), apart)


async def at_rest(page):
    """Waits until no action is under way, and a click or a key would count as a new one."""
    await expect(page.locator("[data-guarded], [type=button][aria-disabled]")).to_have_count(0)
