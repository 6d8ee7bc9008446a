from dataclasses import replace

import numpy as np
import pytest

from monitor.contract.markers import Marker
from monitor.live.demo.simulated import simulate
from monitor.server.frames import BUCKETS, thinned


def test_thinning_keeps_every_peak_and_every_gap():
    t = np.delete(np.arange(0, 3600, 0.25), slice(4000, 4400))
    values = np.zeros(len(t))
    values[[777, 9999]] = 5, -3
    thin_t, thin = thinned(np.array([t, values]), 3600 / BUCKETS, 1.5)
    assert len(thin) <= 2 * BUCKETS + 1 and (np.diff(thin_t) >= 0).all()
    assert (np.nanmax(thin), np.nanmin(thin)) == (5, -3)
    [hole_s] = thin_t[np.isnan(thin)]
    assert 1000 < hole_s < 1100


@pytest.mark.anyio
async def test_a_late_browser_and_a_review_show_what_was_there_at_the_time(desk):
    desk.wear(simulate(150))
    await desk.wait(130)
    late = await desk.ask("GET", "frame?t=105.5")
    assert late["traces"]["eda"][0][0] < 2 and late["traces"]["eda"][0][-1] > 120
    assert late["latest"]["stress"]["t"] == 105 and late["drivers"]
    assert late["gaze"]["path"] and late["gaze"]["regions"]
    assert {"baseline", "trial"} <= {event["kind"] for event in late["events"]}

    asked = f"frame?t=105.5&recording={(await desk.ask('DELETE', 'session'))['id']}"
    while (review := await desk.ask("GET", asked))["loading"]:
        pass
    for part in ("latest", "trails", "drivers", "gaze"):
        assert review[part] == late[part]


@pytest.mark.anyio
async def test_what_a_trial_gave_stays_in_view_while_it_is_rated(desk):
    recording = simulate(30)
    sensors = [track for track in recording.tracks if track.info.type != "Markers"]
    desk.wear(replace(recording, tracks=sensors))
    for marker in (
        Marker(event="trial_start", trial="7", emotion="sad"),
        Marker(event="trial_end"),
    ):
        await desk.wait(3)
        desk.live.mark(marker)
    await desk.wait(8)
    assert desk.live.local.latest["perceived"]["reason"] == "no_stimulus"
    shown = (await desk.ask("GET", "frame"))["latest"]["perceived"]
    assert (shown["trial"], shown["valence_label"]) == ("7", "negative")


@pytest.mark.anyio
async def test_a_damaged_recording_is_refused_in_words(desk, tmp_path):
    (tmp_path / "recordings" / "_unnamed" / "torn.xdf").write_bytes(b"nonsense")
    answer = await desk.http.get("/api/frame?recording=_unnamed/torn")
    assert answer.status_code == 400 and "torn.xdf" in answer.text
