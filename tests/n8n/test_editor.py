import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from receiver import workflows
from tests.alerts.stand_ins import Discord
from tests.browser.chromium import OFFLINE
from tests.harness import ADMIN_KEY, eventually
from tests.n8n import flows
from tests.n8n.model import call


@pytest.fixture
def page(n8n):
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        playwright.selectors.set_test_id_attribute("data-test-id")
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        context = browser.new_context(
            viewport={"width": 1800, "height": 900}, permissions=["clipboard-read", "clipboard-write"]
        )
        context.route(lambda url: not url.startswith(n8n.url), lambda route: route.abort())
        context.add_cookies([{"name": k, "value": v, "url": n8n.url} for k, v in n8n.client.cookies.items()])
        context.set_default_timeout(60_000)
        yield context.new_page()
        browser.close()


def handle(page, node, side):
    return page.locator(f'[data-test-id="canvas-node-{side}-handle"][data-node-name="{node}"]').first


def connect(page, source, target):
    edge = page.locator(f'[data-source-node-name="{source}"][data-target-node-name="{target}"]')

    def dragged():  # a drag misses while the canvas is still zooming
        page.wait_for_timeout(500)
        if not edge.count():
            handle(page, source, "output").drag_to(handle(page, target, "input"))
        return edge.count()

    eventually(dragged)


@pytest.fixture
def discord():
    with Discord() as discord:
        yield discord


def test_a_builder_pastes_the_snippet_gets_an_alert_finds_the_cause_and_sees_the_cost(
    n8n, model, receiver, page, view, discord, flightlog
):
    workflow = flows.chat_agent("My agent")
    workflow.trigger["parameters"] = {"options": {}}
    for node in workflow["nodes"]:
        node["position"][1] = 0 if node["name"] in (flows.CHAT, flows.AGENT) else 200
    page.goto(f"{n8n.url}/workflow/{n8n.add(workflow).id}")
    handle(page, flows.AGENT, "output").wait_for()

    page.evaluate("text => navigator.clipboard.writeText(text)", workflows.workflow("snippet", receiver.url))
    page.mouse.move(900, 150)
    page.mouse.wheel(0, 1500)  # to an empty part of the canvas
    expect(handle(page, flows.AGENT, "output")).not_to_be_in_viewport()
    page.mouse.click(900, 450)
    page.keyboard.press("Control+v")
    handle(page, "Describe run", "input").wait_for()
    page.get_by_test_id("zoom-to-fit").click()
    connect(page, flows.AGENT, "Describe run")

    page.locator('[data-node-name="Flightlog"]').get_by_test_id("canvas-default-node").dblclick()
    page.get_by_test_id("node-credentials-select").click()
    page.get_by_role("option").filter(has_text="Flightlog").click()
    page.get_by_test_id("ndv-close-button").click()

    def saved():
        page.wait_for_timeout(200)  # the page's requests pass `route` only while Playwright has control
        now = flows.Workflow(n8n.api("GET", f"/workflows/{workflow.id}"))
        return flows.AGENT in now["connections"] and now.node("Flightlog").get("credentials")

    eventually(saved)
    receiver.command("channels", "add", "discord", discord.url)
    page.get_by_role("button", name="Open chat").last.click()
    answer = "It is 391, plus a fee of $12.75."
    page.locator("textarea:visible").fill(model.script("17 times 23?", call("Calculator", "17 * 23"), answer))
    page.keyboard.press("Enter")
    expect(page.locator(".chat-message").last).to_have_text(answer, timeout=30_000)

    [alert] = eventually(lambda: discord.texts)
    link = re.search(rf"{receiver.url}/runs/[\w-]+", alert)[0]
    cause = receiver.http.get(link, headers={"Authorization": f"Bearer {ADMIN_KEY}"}).text
    assert "Not found in any source: 12.75" in cause

    n8n.executions()
    flightlog("connect", n8n.url, FLIGHTLOG_N8N_API_KEY=n8n.api_key)
    flightlog("sync")
    [month] = json.loads(flightlog("costs", "--json").stdout)
    assert (month["runs"], month["incomplete_runs"]) == (1, 0)
    assert month["input_tokens"] == sum(each.input_tokens for each in model.served)
    assert view("run_log", "workflow_name", "execution_mode", "input", "audit_status") == [
        ("My agent", "manual", "17 times 23?", "flagged")
    ]
