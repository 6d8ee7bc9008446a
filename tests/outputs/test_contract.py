import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from monitor.contract.face import COLUMNS
from monitor.live.demo.simulated import scripted_markers, simulate
from monitor.outputs.schemas import asyncapi, files
from tests.engine.driving import at_once, by_role

PUBLISHED = Path(__file__).parents[2] / "docs" / "contract"


def validator(kind):
    schema = json.loads((PUBLISHED / f"{kind}.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema | {"additionalProperties": False})


def test_the_published_files_are_those_that_the_types_give():
    assert {path.name: path.read_text() for path in PUBLISHED.iterdir()} == files(), "make contract"


@pytest.mark.parametrize("kind", ["stress", "felt", "perceived", "signals", "expression"])
def test_real_messages_keep_to_their_schema_when_known_and_when_not(kind):
    t = np.arange(0, 50, 0.1)
    face = np.full((len(t), len(COLUMNS)), 1 / 7)
    face[:, COLUMNS.index("found")] = 1
    signals = by_role(simulate(110)) | {"face": (t, face)}
    messages = [m for m in at_once(signals, scripted_markers(110), 180) if m["kind"] == kind]
    assert {message["state"] for message in messages} == {"ok", "unknown"}
    check = validator(kind)
    for message in messages:
        check.validate(message)
    assert not check.is_valid(messages[0] | {"quality": 1.5})


def test_markers_keep_to_the_context_schema():
    for _, marker in scripted_markers(110):
        validator("context").validate(json.loads(marker.as_text()))


def test_every_reference_in_the_asyncapi_document_leads_somewhere():
    document = asyncapi()
    references = [part.split('"')[0] for part in json.dumps(document).split('"$ref": "#/')[1:]]
    assert references
    for reference in references:
        node = document
        for key in reference.split("/"):
            node = node[key]
