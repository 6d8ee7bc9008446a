"""The participant's page in Chromium, through what goes wrong in a visit."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from monitor.config.study import Study
from monitor.dataset import epochs
from monitor.inputs.files.formats import open_recording
from monitor.live.protocols.sound import has_sound
from tests.running import PATIENCE_S, Monitor
from tests.server.running import AGREES

expect.set_options(timeout=1000 * PATIENCE_S)
CLIPS = Path(__file__).parent / "clips"  # half a second of grey, with the sound that each names
LONG = "Read this line with care, and then the next one.\\n" * 22 + "The last line."
PROTOCOL = f"""title = "Pilot"
[[steps]]
kind = "instruction"
text = "{LONG}"
[[steps]]
kind = "instruction"
text = "The second text."
[[steps]]
kind = "clips"
folder = "clips"
cross_s = 0.1
[[steps]]
kind = "task"
name = "sums"
text = "Add up."
duration_s = 0.5
tlx = true
"""


@pytest.fixture
def clips(tmp_path):
    folder = shutil.copytree(CLIPS, tmp_path / "protocols" / "clips")
    (folder.parent / "pilot.toml").write_text(PROTOCOL)
    (folder / "silent.webm").write_bytes((CLIPS / "silent.webm").read_bytes()[:150])


def test_a_sound_track_is_found_in_webm_and_mp4():
    assert {clip.stem for clip in CLIPS.iterdir() if has_sound(clip)} == {"ac3", "opus"}


def full_screen(context):
    screen = context.new_page()
    screen.goto("/participant")
    screen.get_by_role("button", name="Switch to full screen").click()
    return screen


def go_on(screen, text):
    expect(screen.get_by_text(text)).to_be_visible()
    screen.wait_for_timeout(500)  # any sooner, and it is half of a double Enter
    screen.keyboard.press("Enter")


def start_without_the_bad_clips(desk, screen):
    desk.goto("/#tasks")
    desk.get_by_role("button", name="Start pilot").click()
    found = re.compile(
        "cannot play 2 of the clips: ac3.mp4 has sound .*; silent.webm is missing, dam"
    )
    expect(desk.locator("#alerts")).to_contain_text(found)
    expect(screen.get_by_text("short break")).to_be_visible()
    desk.get_by_role("button", name="Resume").click()
    expect(screen.get_by_role("button", name="Continue")).to_be_in_viewport(ratio=1)
    expect(screen.get_by_text("The last line.")).to_be_in_viewport(ratio=1)


def press_twice_and_hold(screen):
    # From inside the page, so that a busy computer cannot draw the two presses apart.
    screen.evaluate("""() => new Promise((pressed) => {
        const press = () => document.querySelector("button").click();
        new MutationObserver((_, watcher) => pressed(watcher.disconnect(), press()))
            .observe(document.querySelector("main"), { childList: true });
        const now = performance.now();
        performance.now = () => now;
        press();
    }).then(() => delete performance.now)""")
    go_on(screen, "The second text.")
    expect(screen.get_by_text("press a key from 1 to 9")).to_be_visible()
    for _ in range(4):
        screen.keyboard.down("8")
    screen.keyboard.up("8")
    expect(screen.locator("input:checked")).to_have_count(1)
    screen.keyboard.type("674\n")


def test_a_visit_survives_bad_clips_a_second_page_hasty_keys_and_a_crash(browser, clips, tmp_path):
    with Monitor("run", tmp_path) as first:
        url = f"http://127.0.0.1:{first.port}"
        context = browser.new_context(viewport={"width": 1366, "height": 768}, base_url=url)
        context.set_default_timeout(1000 * PATIENCE_S)
        assert context.request.post("/api/session", data={"id": "P1", **AGREES}).ok
        desk, screen = context.new_page(), full_screen(context)
        expect(screen.get_by_text("Please wait for the experimenter.", exact=True)).to_be_visible()
        second = full_screen(context)
        expect(second.get_by_text("Another window")).to_be_visible()
        second.close()
        start_without_the_bad_clips(desk, screen)
        press_twice_and_hold(screen)
        go_on(screen, "Add up.")
        expect(screen.get_by_text("Mental demand")).to_be_visible()
        screen.keyboard.type("12\n0\n20\n7\n25\n1")
        screen.wait_for_timeout(1000)  # the position is stored twice a second
    screen.keyboard.press("Enter")
    expect(screen.get_by_role("alert")).to_contain_text("connection to the monitor is lost")
    expect(screen.locator("input:checked")).to_have_count(6)

    with Monitor("run", tmp_path, "--port", first.port) as again:
        expect(screen.get_by_role("alert")).to_be_hidden()
        expect(desk.locator("#page-tasks .stage")).to_contain_text("Pilot: finished")
        desk.get_by_role("button", name="Finish session").click()
        expect(desk.get_by_role("dialog")).to_contain_text("Finish the session of P1?")
        context.close()
        again.stop()

    before, after = (
        [(entry.t, entry.marker) for entry in open_recording([path], Study()).journal.markers]
        for path in sorted(tmp_path.glob("recordings/P1/*.xdf"), key=lambda p: p.stat().st_mtime)
    )
    assert [(t.completed, t.stimulus) for t in epochs.trials(before)] == [(True, "opus.webm")]
    assert sorted(x for one in epochs.rated(before) for x in one.labels.values()) == [4, 6, 7, 8]
    (load,) = epochs.workloads(after)
    assert list(load.labels.values()) == [12, 0, 20, 7, 5, 1]
