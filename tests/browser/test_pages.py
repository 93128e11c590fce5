import json
import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.bodies import a_run, step
from tests.harness import ADMIN_KEY


def sign_in(page, path="/"):
    page.goto(path)
    page.get_by_label("Read or admin key").fill(ADMIN_KEY)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_a_complaint_is_found_traced_and_resolved(page, receiver):
    receiver.command("demo")
    sign_in(page)
    page.get_by_label("Search runs").fill("4,250 POINTS")
    page.keyboard.press("Enter")
    page.get_by_label("Status").select_option("flagged")
    expect(page).to_have_url(re.compile(r"/runs\?q=4%2C250\+POINTS&status=flagged$"))
    page.get_by_role("link", name="get back for the lanterns").click()

    chosen = page.locator(".trace[open]")
    expect(chosen).to_contain_text("4,520")
    page.get_by_role("link", name="103.50", exact=True).click()
    expect(chosen).to_contain_text("×")
    page.get_by_role("link", name="34.50", exact=True).click()
    expect(chosen.locator("mark")).to_have_text("34.5")
    chosen.get_by_role("link", name="Show it in step 2").click()
    expect(page.locator("mark:target")).to_be_in_viewport()

    page.get_by_role("link", name=re.compile(r"Incident \d+, open")).click()
    page.get_by_placeholder("Add a note").fill("Tightened the prompt.")
    page.get_by_role("button", name="Resolve").click()
    expect(page.locator(".changed")).to_contain_text(re.compile("Resolved by admin.*Tightened", re.S))

    page.goto("/incidents")
    before = page.locator(".incidents > li").count()
    page.get_by_role("button", name="Dismiss").first.click()
    expect(page.locator(".incidents > li")).to_have_count(before - 1)


def test_a_number_is_traced_by_keyboard_and_everything_is_unfolded_in_print(page, receiver):
    body = a_run(output="Returns are free for 45 days, on $184.50.", system_message="Returns: 45 days.")
    sign_in(page, f"/runs/{receiver.post(body).json()['run_id']}")
    page.emulate_media(media="print")
    assert page.evaluate("[...document.querySelectorAll('pre')].every((pre) => pre.checkVisibility())")
    expect(page.get_by_role("navigation")).to_be_hidden()
    page.emulate_media(media="screen")

    expect(page.locator("#system_message")).to_be_hidden()
    page.get_by_role("link", name="45", exact=True).focus()
    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#system_message mark")).to_be_in_viewport()


def test_the_printed_link_opens_set_up_which_notices_the_first_run(page, receiver):
    page.goto(re.search(r"http\S+/sign-in/\S+", receiver.log.read_text())[0])
    expect(page.get_by_role("status")).to_contain_text("Waiting for the first run")
    page.context.grant_permissions(["clipboard-read"])
    page.get_by_role("button", name="Copy the nodes").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert json.loads(copied)["nodes"] and f"{receiver.url}/v1/runs" in copied
    receiver.post(a_run())
    page.get_by_role("link", name="Open the latest run").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Support agent")


def test_every_page_fits_a_phone_and_has_no_serious_axe_finding_in_light_or_dark(page, receiver):
    receiver.command("demo")
    receiver.post({"question": "no id"})
    long = "W" * 300
    awkward = a_run(workflow_name=long, question=long, error=long, intermediate_steps=[step(long)] * 14)
    runs = receiver.query("SELECT run_id FROM run_log WHERE input ~ 'lanterns|INV-2207'")
    ids = [receiver.post(awkward).json()["run_id"], *(run["run_id"] for run in runs)]
    (number,) = receiver.query("SELECT incident_id FROM incidents WHERE summary ~ '4,250'")
    sign_in(page)
    pages = ["/", "/?project=demo", "/runs?status=flagged", "/incidents", "/setup", "/sign-in"]
    for path in [*pages, f"/incidents/{number['incident_id']}", *(f"/runs/{run_id}" for run_id in ids)]:
        page.goto(path)
        for width, scheme in [(1280, "light"), (360, "dark")]:
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path
            serious = [
                (found["id"], found["nodes"][0]["html"])
                for found in Axe().run(page).response["violations"]
                if found["impact"] in ("serious", "critical")
            ]
            assert serious == [], (path, scheme)
