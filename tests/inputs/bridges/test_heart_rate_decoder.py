import struct

import numpy as np
import pytest

from monitor.inputs.bridges.heart_rate.decoder import (
    INTERVALS,
    HeartRateDecoder,
    decode_measurement,
)


@pytest.mark.parametrize(
    ("packet", "expected"),
    [
        ("16 48 00 04 55 03", (72, True, [1.0, 853 / 1024])),
        ("00 3c", (60, None, [])),
        ("02 3c 00 04", (60, None, [])),
        ("04 00", (0, False, [])),
        ("19 04 01 ff ff 00 01", (260, None, [0.25])),
        ("10 3c 00 04 55", (60, None, [1.0])),
        ("09 3c 00 01", None),
        ("", None),
    ],
)
def test_the_flags_decide_what_follows(packet, expected):
    assert decode_measurement(bytes.fromhex(packet)) == expected


def test_a_strap_without_contact_gives_no_rate_and_no_beats():
    (batch,) = HeartRateDecoder().feed(bytes.fromhex("14 48 00 04"), 5.0)
    assert np.isnan(batch.values).all()


def test_neighbouring_beats_are_an_interval_apart_and_missed_ones_leave_a_gap():
    ticks = np.random.default_rng(0).integers(600, 1000, 200)
    beats = ticks.cumsum() / 1024
    decoder, batches = HeartRateDecoder(), []
    for second in [*range(1, 60), *range(63, 150)]:
        new = ticks[(beats > second - 1) & (beats <= second)]
        batches += decoder.feed(struct.pack(f"<BB{len(new)}H", 0x10, 75, *new), second + 0.02)
    stamps = np.concatenate([b.stamps for b in batches if b.info == INTERVALS])
    intervals = np.concatenate([b.values[:, 0] for b in batches if b.info == INTERVALS])
    assert (np.abs(np.diff(stamps) - intervals[1:]) > 0.006).sum() == 1
    sent = beats[(beats <= 59) | ((beats > 62) & (beats <= 149))]
    assert np.abs(stamps - sent).max() < 0.55
