import json
import shutil

import pytest

from monitor.config.study import Study
from monitor.errors import MonitorError
from monitor.store.bundles import SHIPPED, load_bundles, read_card, write_bundle
from tests.platforms import full_disk


@pytest.fixture
def own(tmp_path):
    return shutil.copytree(SHIPPED / "perceived", tmp_path / "models" / "mine")


def test_a_bundle_in_the_data_folder_is_found_before_the_shipped_ones(own, tmp_path):
    first, *others = load_bundles(Study(data_dir=tmp_path))
    assert (first.folder, first.shipped) == (own, False)
    assert all(bundle.shipped and bundle.session for bundle in others)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sha256": "0"}, "checksum"),
        ({"feature_version": 0}, "feature version 0"),
        ({"format_version": 99}, "Upgrade"),
        ({"inputs": [{"name": "x", "features": {"hr_bpm": "bpm"}}]}, "its graph takes"),
        ({"outputs": {"dominance": ["a", "b", "c"]}}, "output"),
        ({"kind": "mood"}, "damaged: kind"),
    ],
)
def test_a_bundle_that_does_not_fit_is_refused_on_loading(own, tmp_path, change, cause):
    card = own / "card.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | change))
    with pytest.raises(MonitorError, match=cause):
        load_bundles(Study(data_dir=tmp_path))


def test_retraining_on_a_full_disk_leaves_the_old_model(own):
    before = {path.name: path.read_bytes() for path in own.iterdir()}
    room = 2 * len(before["card.json"])  # the new card fits, and its graph does not
    with full_disk(room), pytest.raises(OSError):
        write_bundle(own, bytes(2 * room), read_card(own), own / "recipe.toml")
    assert {path.name: path.read_bytes() for path in own.iterdir()} == before
