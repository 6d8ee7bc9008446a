"""The consent form in Chromium: it sends what the operator ticked, or what is stored now."""

import pytest
from playwright.sync_api import expect

from monitor.store.profiles import Consent, Profiles
from tests.live.station import REFUSES, add
from tests.live.test_shell import outlet
from tests.running import PATIENCE_S
from tests.server.running import serving

expect.set_options(timeout=1000 * PATIENCE_S)
ALL_YES = dict.fromkeys(REFUSES, True)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    home = tmp_path_factory.mktemp("data")
    add(home, "P1", **ALL_YES)
    add(home, "P2", **ALL_YES)
    add(home, "Unasked")
    Profiles(home).path("Broken").write_text("{")
    with serving("run", home) as monitor:
        yield monitor


@pytest.fixture
def page(browser, run):
    with browser.new_page(base_url=run.url) as page:
        page.goto("/#participant")
        expect(page.locator("#known option")).to_have_count(4)
        yield page


def ticks(page, answer):
    return page.locator(f"#scopes [value={answer}]:checked")


def test_ticks_stay_whatever_pseudonym_is_typed(page, run):
    for scope in REFUSES:
        page.locator(f"[name={scope}][value=no]").press("Space")
    page.get_by_label("Pseudonym").press_sequentially("P10")
    page.keyboard.press("Backspace")
    expect(page.locator("#returning")).to_contain_text("P1 has been here")
    expect(ticks(page, "no")).to_have_count(4)
    page.get_by_role("button", name="Start session").click()
    expect(page.locator("#session")).to_contain_text("P1")
    assert Profiles(run.data_dir).load("P1").consent == Consent(**REFUSES)


def test_earlier_answers_follow_the_pseudonym_and_the_command_line(page, run):
    page.get_by_label("Pseudonym").fill("P2")
    expect(ticks(page, "yes")).to_have_count(4)
    add(run.data_dir, "P2", feed=False)
    expect(page.locator("[name=feed][value=no]")).to_be_checked()
    page.get_by_label("Pseudonym").fill("Unasked")
    expect(page.locator("#scopes :checked")).to_have_count(0)


def test_the_operator_sees_other_streams_the_unasked_and_a_damaged_profile(page):
    battery = outlet("Battery", "Power", format="float32")
    expect(page.locator("#other-streams")).to_contain_text(battery.get_info().name())
    page.get_by_role("link", name="Recordings").click()
    rows = page.locator("#participants tr")
    expect(rows.filter(has_text="Unasked")).to_contain_text("Never asked")
    expect(rows.filter(has_text="broken")).to_contain_text("is damaged")
    expect(rows.filter(has_text="P2").locator(".chip.good").first).to_be_visible()
