"""JSON Schema and AsyncAPI from the message types: `python -m monitor.outputs.schemas DIR`."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from monitor.contract.kinds import TYPES
from monitor.contract.markers import Marker
from monitor.contract.messages import REPLIES, Reply, topic

CONTRACT_VERSION = "1"  # the `v1` of the topics: fields may be added, but none changes its meaning
CONTEXT = "context"


def schemas() -> dict[str, dict[str, Any]]:
    """The schemas by kind, and those of an agent's markers and of the replies to them."""
    types = {**TYPES, "reply": Reply}
    found = {kind: TypeAdapter(type).json_schema() for kind, type in types.items()}
    for kind, schema in found.items():
        schema["properties"]["kind"] = {"type": "string", "const": kind}
    found[CONTEXT] = Marker.model_json_schema()
    for kind, schema in found.items():
        schema["title"] = kind
        for field in schema["properties"].values():
            field.pop("title", None)
    return found


def asyncapi() -> dict[str, Any]:
    payloads = schemas()
    station = {"station": {"description": "The monitor's `--station`.", "default": "default"}}
    channels: dict[str, Any] = {
        kind: {
            "address": topic("{station}", REPLIES if kind == "reply" else kind),
            "parameters": station,
            "servers": [{"$ref": "#/servers/broker"}],
            "messages": {kind: {"$ref": f"#/components/messages/{kind}"}},
        }
        for kind in payloads
    }
    channels["websocket"] = {
        "address": "/ws",
        "servers": [{"$ref": "#/servers/web"}],
        "messages": {kind: {"$ref": f"#/components/messages/{kind}"} for kind in TYPES},
    }
    operations: dict[str, Any] = {
        name: {
            "action": "receive" if name == CONTEXT else "send",
            "channel": {"$ref": f"#/channels/{name}"},
        }
        for name in channels
    }
    operations["status"]["bindings"] = {"mqtt": {"qos": 1, "retain": True}}
    return {
        "asyncapi": "3.0.0",
        "info": {"title": "Affect Monitor", "version": CONTRACT_VERSION},
        "defaultContentType": "application/json",
        "servers": {
            "broker": {"host": "127.0.0.1:1883", "protocol": "mqtt", "protocolVersion": "3.1.1"},
            "web": {"host": "127.0.0.1:8000", "protocol": "ws"},
        },
        "channels": channels,
        "operations": operations,
        "components": {"messages": {kind: {"payload": s} for kind, s in payloads.items()}},
    }


def files() -> dict[str, str]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    documents = {f"{kind}.schema.json": dialect | schema for kind, schema in schemas().items()}
    documents["asyncapi.json"] = asyncapi()
    return {name: json.dumps(document, indent=1) + "\n" for name, document in documents.items()}


if __name__ == "__main__":
    for name, text in files().items():
        (Path(sys.argv[1]) / name).write_text(text, encoding="utf-8")
