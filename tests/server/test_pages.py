"""The dashboard in Chromium: it claims nothing that is not so, and serves an analyst.

The tests share one data folder and one browser context, and most share one monitor.
"""

import re
import signal
import zipfile

import pytest
from playwright.sync_api import expect

from monitor.contract.markers import Marker
from monitor.live.demo.simulated import simulate
from monitor.store.marks import Mark, read_marks
from monitor.store.profiles import Profiles
from tests.live.station import add
from tests.recording import write_recording
from tests.running import PATIENCE_S
from tests.server.running import AGREES, serving

expect.set_options(timeout=1000 * PATIENCE_S)
LONG_NOTE = f"She coughed, {'and then again, ' * 30}until the end."
MARKERS = [
    (5.0, Marker(event="note", text=LONG_NOTE)),
    (5.2, Marker(event="note", text="Door")),
    (10.0, Marker(event="trial_start", trial="1")),
    (25.0, Marker(event="trial_end", completed=False)),
]
TRAITS = {
    "openness": 31,
    "conscientiousness": 32,
    "extraversion": 23,
    "agreeableness": 34,
    "neuroticism": 25,
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("data")
    add(home, "P1", **AGREES | {"feed": False}, room_lux=320, room_temp_c=21.5, traits=TRAITS)
    (home / "recordings" / "P1").mkdir(parents=True)
    write_recording(home / "recordings/P1/first.xdf", simulate(60, markers=MARKERS), "P1")
    return home


@pytest.fixture(scope="module")
def run(home):
    with serving("run", home) as monitor:
        yield monitor


@pytest.fixture(scope="module")
def context(browser):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(1000 * PATIENCE_S)
        yield context


@pytest.fixture
def tab(context):
    """Opens tabs. No script in any of them may fail."""
    faults = []

    def opened(monitor, place):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(f"{monitor.url}/#{place}")
        return page

    yield opened
    for page in context.pages:
        page.close()
    assert faults == []


def click(page, name, **options):
    page.get_by_role("button", name=name).click(**options)


def test_a_monitor_with_no_sensors_has_tiles(tab, run):
    expect(tab(run, "stations").locator("[data-station=default]")).to_contain_text("Online")


def test_a_returning_participant_keeps_what_is_theirs_and_passes_nothing_on(tab, run, home):
    page = tab(run, "participant")
    page.get_by_label("Pseudonym").fill("P1")
    page.get_by_text("Personality").click()
    expect(page.get_by_label("Room light")).to_have_value("320")
    expect(page.get_by_label("Conscientiousness")).to_have_value("32")
    assert page.evaluate(
        "[...document.querySelectorAll('#traits label')].every(l => l.scrollWidth <= l.clientWidth)"
    )
    page.get_by_label("Room, °C").fill("23")
    click(page, "Start session")
    expect(page.locator("#session")).to_contain_text(re.compile("P1.*Agent feed off"))
    person = Profiles(home).load("P1").person
    assert (person.room_lux, person.room_temp_c, person.traits.model_dump()) == (320, 23, TRAITS)

    page.get_by_role("link", name="Live view").click()
    note = page.get_by_label("Note", exact=True)
    note.fill("About P1")
    assert run.http.post("/api/session", json={"id": "P2", **AGREES}).is_success
    expect(note).to_have_value("")
    expect(page.locator("#session")).not_to_contain_text("Agent feed off")
    page.get_by_role("link", name="Participant").click()
    page.get_by_label("Pseudonym").fill("P3")
    expect(page.locator("#scopes :checked")).to_have_count(0)
    expect(page.get_by_label("Room light")).to_have_value("")
    expect(page.get_by_label("Openness")).to_have_value("")


def test_a_review_zooms_lists_its_notes_and_is_blind_in_every_tab(tab, run):
    other, page = tab(run, "review/P1/first"), tab(run, "review/P1/first")
    expect(page.locator("#notes .prose")).to_have_text([LONG_NOTE, "Door"])
    expect(page.locator(".events .note").first).to_contain_text("…")
    expect(page.locator(".events .trial.broken")).to_have_text("1, broken off")
    click(page, "Play")  # so that it is drawn ten times a second
    for span in ("20 s", "2 min", "All"):
        click(page, span, delay=250)
        expect(page.get_by_role("button", name=span)).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Blind mode").check()
    expect(other.get_by_label("Blind mode")).to_be_checked()
    expect(other.locator(".estimate:visible")).to_have_count(0)
    page.get_by_label("Blind mode").uncheck()
    page.set_viewport_size({"width": 375, "height": 667})
    assert page.get_by_text("High arousal", exact=True).last.bounding_box()["height"] >= 12
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")


def test_an_analyst_marks_a_recording_and_gets_its_report_and_tables(tab, run, home):
    page, path = tab(run, "review/P1/first"), home / "recordings/P1/first.xdf"
    before, box = path.read_bytes(), page.locator(".pointer")
    expect(page.locator("#clock")).to_have_text("0:00 of 1:00")
    width = box.bounding_box()["width"]
    page.keyboard.down("Shift")
    box.drag_to(
        box,
        source_position={"x": width / 2, "y": 20},
        target_position={"x": 0.75 * width, "y": 20},
    )
    page.keyboard.up("Shift")
    click(page, "Mark as artefact")
    expect(page.locator(".events .artefact")).to_be_visible()
    for label, text in {"From": "0:20", "To": "55,5", "Name": "<b>maths"}.items():
        page.locator("#mark").get_by_label(label, exact=True).press_sequentially(text)
    click(page, "Name as phase")
    expect(page.locator(".events .named-phase")).to_have_text("<b>maths")
    phase, artefact = read_marks(path)
    assert phase == Mark(kind="phase", start_s=20, end_s=55.5, name="<b>maths")
    assert (artefact.start_s, artefact.end_s) == pytest.approx((30, 45), abs=0.3)
    assert path.read_bytes() == before

    page.get_by_role("link", name="Recordings").click()
    row = page.locator("#recordings tr", has_text="first")
    expect(row).to_contain_text("Simulated")
    click(row, "Make")
    with page.expect_download() as download:
        row.get_by_role("link", name="Tables").click()
    assert b"<b>maths" in zipfile.ZipFile(download.value.path()).read("phases.csv")
    with page.expect_popup() as report:
        row.get_by_role("link", name="Report").click()
    expect(report.value.get_by_role("cell", name=LONG_NOTE)).to_be_visible()
    expect(report.value.locator(".tiles")).to_have_css("display", re.compile("flex|grid"))

    # Results of other marks are not offered.
    run.http.request("DELETE", "/api/marks/P1/first", json=artefact.model_dump())
    assert run.http.get("/api/results/P1/first/report.html").status_code == 400


def test_every_page_turns_stale_without_the_monitor_and_follows_the_next(tab, home):
    with serving("demo", home) as demo:
        places = "live", "signals", "stations", "recordings", "review/P1/first", "participant"
        live, signals, stations, recordings, review, form = (tab(demo, place) for place in places)
        expect(live.locator("#stress .chips")).to_contain_text(re.compile("alibrated|Weak"))
        expect(signals.locator("[data-sensor=pupil]")).to_contain_text("Good")
        expect(review.locator("#clock")).to_have_text("0:00 of 1:00")
        shows_a_stopped_wristband(live)
        demo.send(signal.SIGSTOP)
        expect(live.locator("#stress .chips")).to_contain_text("Stale")
        expect(live.locator("#clock")).to_have_text("No answer")
        for page, part in (
            (signals, "sensors"),
            (stations, "stations"),
            (recordings, "recordings"),
        ):
            expect(page.locator(f"#{part}")).to_have_text("Stale Not known at present.")
        demo.send(signal.SIGCONT)
        expect(signals.locator("[data-sensor=pupil]")).to_be_visible()
    expect(review.locator("#alerts")).to_contain_text("does not answer")
    form.evaluate("location.hash = 'tasks'")

    path = home / "recordings/P1/first.xdf"
    with serving("replay", home, path, "--serve", port=demo.port):
        for page in (live, signals, form):
            expect(page.locator("#title")).to_have_text("Replay: first")
        expect(live.locator("#clock")).to_contain_text("of 1:00")
        expect(live.locator(".events .trial")).to_have_text("1, broken off")
        expect(review.locator("#alerts")).to_be_empty()
        expect(review.locator("#title")).to_contain_text("Review: P1, first")
        expect(recordings.get_by_role("link", name="Review P1/first")).to_be_visible()
        expect(recordings.get_by_role("button", name="Delete")).to_have_count(0)


def shows_a_stopped_wristband(live):
    """The demo's band never stops, so its answers are changed; test_desk.py has the real ones."""

    def stopped(route):
        answer = (response := route.fetch()).json()
        for sensor in answer.get("sensors", [])[:2]:
            sensor |= {"state": "silent", "advice": "It has stopped."}
        route.fulfill(response=response, json=answer | {"silent": ["eda", "pulse"]})

    live.route(re.compile("/api/(desk|frame)"), stopped)
    expect(live.locator("#alerts")).to_contain_text("Wristband (skin conductance, pulse): It has")
    expect(live.locator("#stress .chips")).to_contain_text("Stale")
    expect(live.locator(".lane.eda output")).to_have_text("Stopped")
    live.unroute_all(behavior="wait")
    expect(live.locator("#stress .chips")).not_to_contain_text("Stale")
