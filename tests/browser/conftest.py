import pytest
from playwright.sync_api import sync_playwright

from tests.browser import chromium


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield chromium.launch(playwright)


@pytest.fixture
def page(browser, receiver):
    """A tab that must end with no console error, and must have asked no other server for anything."""
    context = browser.new_context(base_url=receiver.url)
    page, faults = context.new_page(), []
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith(receiver.url) or faults.append(request.url))
    yield page
    context.close()
    assert faults == []
