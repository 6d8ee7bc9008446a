"""Damaged files of every format give a recording or an error that names the file."""

import gzip
import os
import random

import pytest

from monitor.config.study import Study
from monitor.errors import MonitorError
from monitor.replays.inspection import summarize
from monitor.replays.opening import open_visit
from tests.inputs.files.acq_files import acq
from tests.inputs.files.vendor_files import FILES, write

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ROUNDS = int(os.environ.get("MUTATION_ROUNDS", 30))
ODD = (
    b"",
    b"\n",
    b"\t",
    b",",
    b";",
    b'"',
    b"-",
    b".",
    b"0",
    b"\0",
    b"\xff",
    b"nan",
    b"1e999",
    b"9" * 25,
)


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 3, 10))):
        # Most of what a parser trusts is in the header.
        at = rng.randrange(1 + min(len(data), rng.choice((150, 1000, 30_000, len(data)))))
        match rng.randrange(8):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + rng.randrange(200)]
            case 2 | 3:
                data[at : at + 1] = rng.randbytes(1)
            case 4 | 5:
                odd = rng.choice(ODD)
                data[at : at + len(odd)] = odd
            case _:
                data[at : at + rng.randrange(4)] = rng.choice(ODD)
    return bytes(data)


def read_damaged(folder, files, seed):
    rng, refused = random.Random(seed), 0
    for _ in range(ROUNDS):
        name = rng.choice([*files])
        data = files[name] if isinstance(files[name], bytes) else files[name].encode()
        if name.endswith(".gz") and rng.random() < 0.7:
            data = gzip.compress(mutated(gzip.decompress(data), rng))
        else:
            data = mutated(data, rng)
        try:
            visit = open_visit([write(folder, files | {name: data})], Study())
            summarize(visit)
            for track in visit.recording.tracks:
                assert sum(len(block.stamps) for block in track.blocks()) == track.count
        except MonitorError as error:
            refused += 1
            assert str(folder) in str(error)
    assert refused < ROUNDS


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, name):
    read_damaged(tmp_path, FILES[name], name)


@pytest.mark.parametrize("name", ["physio-5.0.1.acq", "physio-5.0.1-c.acq"])
def test_so_is_a_damaged_biopac_file(unpacked, tmp_path, name):
    data = (unpacked("devices/vendor-files") / "acq" / name).read_bytes()
    read_damaged(tmp_path, {name: data}, name)


@pytest.mark.parametrize("compressed", [False, True])
def test_so_is_a_damaged_biopac_file_of_an_old_release(tmp_path, compressed):
    read_damaged(tmp_path, {"old.acq": acq(45, "<", compressed)}, compressed)
