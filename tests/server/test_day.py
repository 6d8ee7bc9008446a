"""A lab's day in Chromium, against the simulated participant."""

import re

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from monitor.config.study import Study
from monitor.inputs.files.formats import open_recording
from monitor.store.profiles import Profiles
from tests.running import PATIENCE_S
from tests.server.running import serving

SCRIPT = '<script>document.title = "run"</script><img src=x onerror="alert(1)">'
# The shipped protocols' steps, made short.
PROTOCOLS = {
    "rest": '[[steps]]\nkind = "rest"\nclean_s = 2',
    "light": '[[steps]]\nkind = "grey_steps"\nlevels = [0.1, 0.9, 0.35, 0.65]\nstep_s = 3.5',
    "pilot": """
[[steps]]
kind = "clips"
folder = "clips"
cross_s = 0.1
scenario = "You meet a friend."
[[steps]]
kind = "task"
name = "colours"
text = "Name the ink."
activity = "stroop"
duration_s = 1
stress_every_s = 1
tlx = true
""",
}
expect.set_options(timeout=1000 * PATIENCE_S)


def lay_out_protocols(folder):
    (folder / "clips").mkdir(parents=True)
    for name, steps in PROTOCOLS.items():
        (folder / f"{name}.toml").write_text(f'title = "{name.title()}"\n{steps}')
    fourcc = cv2.VideoWriter_fourcc(*"VP80")
    video = cv2.VideoWriter(str(folder / "clips" / "happy-1.webm"), fourcc, 10, (64, 48))
    for _ in range(10):
        video.write(np.full((48, 64, 3), 128, np.uint8))
    video.release()


@pytest.fixture
def day(browser, tmp_path):
    lay_out_protocols(tmp_path / "data" / "protocols")
    with serving("demo", tmp_path / "data") as demo:
        context = browser.new_context(viewport={"width": 1366, "height": 768}, base_url=demo.url)
        context.set_default_timeout(1000 * PATIENCE_S)
        faults = []
        context.on("console", lambda line: line.type == "error" and faults.append(line.text))
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("request", lambda r: r.url.startswith(demo.url) or faults.append(r.url))
        yield context.new_page()
        context.close()
    assert faults == []


def press(page, name):
    """Every control is worked from the keyboard."""
    name = re.compile(name)
    control = page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name))
    expect(control.first).to_be_enabled()
    control.first.press("Enter")


def consent(page):
    page.goto("/")
    expect(page.locator("#emotion .mark")).to_have_count(2)
    press(page, "Participant")
    expect(page.locator("#page-participant")).to_contain_text("bans emotion recognition at work")
    expect(page.locator("#notice")).to_contain_text("emotion recognition system runs")
    page.get_by_label("Pseudonym").fill("P01")
    for scope, answer in {"recording": "yes", "face": "yes", "video": "no", "feed": "yes"}.items():
        page.locator(f"[name={scope}][value={answer}]").press("Space")
    page.get_by_label("Someone else").press("Space")
    page.get_by_text("Personality").press("Enter")
    page.get_by_label("44 answers").fill("3 " * 44)
    page.get_by_label("Room light").fill("320")
    press(page, "Start session")
    expect(page.locator("[data-sensor=pupil]")).to_contain_text("Good")
    expect(page.locator("[data-sensor=face]")).to_contain_text("Name a camera")


def calibrate(page):
    press(page, "Go on to calibration")
    with page.expect_popup() as opened:
        press(page, "Open participant’s screen")
    screen = opened.value
    press(screen, "Switch to full screen")
    press(page, "Start the grey steps")
    expect(page.get_by_role("img", name="Pupil size against")).to_be_visible()
    for _ in range(2):
        press(page, "the rest$")
        expect(page.locator("#page-calibration .stage")).to_contain_text("clean seconds")
        expect(page.locator("#page-calibration .stage")).to_contain_text("Rest: finished")
    return screen


def run_trials(page, screen):
    press(page, "Go on to tasks")
    press(page, "Start pilot")
    expect(screen.get_by_text("You meet a friend.")).to_be_visible()
    screen.keyboard.press("Enter")
    expect(screen.get_by_text("How did you feel?")).to_be_visible()
    screen.reload()
    press(screen, "Switch to full screen")
    expect(screen.get_by_text("How did you feel?")).to_be_visible()
    screen.keyboard.type("8674\n")
    expect(screen.get_by_text("Name the ink.")).to_be_visible()
    screen.wait_for_timeout(500)  # any sooner, and it is half of a double Enter
    screen.keyboard.press("Enter")
    for question, scales in (("How stressed", 1), ("Mental demand", 6)):
        expect(screen.get_by_text(question)).to_be_visible()
        for key in ("ArrowRight", "ArrowRight", "Tab") * scales + ("Enter",):
            screen.keyboard.press(key)
    expect(page.locator("#page-tasks .stage")).to_contain_text("Pilot: finished")
    screen.close()


def watch(page):
    press(page, "Live view")
    expect(page.get_by_label("Note")).to_be_visible()
    page.keyboard.type(f"n{SCRIPT}\n")
    expect(page.locator(".events .note")).to_have_text(SCRIPT)
    page.keyboard.press("m")
    expect(page.locator(".events .note")).to_have_count(2)
    page.keyboard.press("b")
    page.reload()
    expect(page.locator(".events .trial")).to_have_text("1 happy")
    expect(page.locator(".estimate:visible")).to_have_count(0)
    page.keyboard.press("b")
    expect(page.locator("#stress .verdict")).to_be_visible()
    press(page, "Stations")
    expect(page.locator("[data-station=default]")).to_contain_text("Online")


def review(page):
    press(page, "Finish session")
    page.locator("dialog .primary").press("Enter")
    press(page, "Review it")
    expect(page.locator(".events .note").first).to_have_text(SCRIPT)
    expect(page.locator("#clock")).to_contain_text("0:00 of")
    page.get_by_label("Speed").select_option("16")
    press(page, "^Play")
    expect(page.locator("#clock")).to_have_text(re.compile(r"^(\S+) of \1$"))
    page.get_by_label("Position").fill("5")
    expect(page.locator("#clock")).to_contain_text("0:05 of")
    page.locator(".pointer").click(position={"x": 1, "y": 10})
    expect(page.locator("#clock")).to_contain_text("0:00 of")


def test_a_day_from_consent_to_withdrawal(day, tmp_path, cli):
    consent(day)
    run_trials(day, calibrate(day))
    watch(day)
    review(day)

    data_dir = tmp_path / "data"
    person = Profiles(data_dir).load("P01").person
    assert (person.traits.openness, person.room_lux) == (30, 320)
    [path] = data_dir.glob("recordings/P01/*.xdf")
    markers = [entry.marker for entry in open_recording([path], Study()).journal.markers]
    affect, stress, load = (marker for marker in markers if marker.event == "rating")
    assert (affect.trial, affect.perceived_valence, affect.felt_arousal) == ("1", 8, 4)
    assert stress.stress == 2 and list(load.tlx.values()) == [2] * 6
    assert [marker.event for marker in markers].count("baseline_end") == 2
    verified = cli("verify", path)
    assert verified.returncode == 0, verified.stdout + verified.stderr

    press(day, "Recordings")
    press(day, "Forget P01")
    press(day, "Delete everything")
    expect(day.locator("#participants")).to_contain_text("Nobody")
    assert not path.exists()
