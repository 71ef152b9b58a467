"""Getting in, in Chromium."""

from playwright.async_api import expect

from tests.support.browsers import check_page


async def test_the_printed_link_is_the_only_way_in(serve, tab):
    web = serve()
    page = await tab(web)
    await page.goto("/")
    await expect(page.get_by_text("Open the link")).to_be_visible()
    await check_page(page, "no-link")
    await page.goto(web.link)
    assert page.url == f"{web.url}/"
    await check_page(page, "home")
    await page.get_by_role("button", name="Sign out").click()
    await page.goto("/")
    await expect(page.get_by_text("Open the link")).to_be_visible()
