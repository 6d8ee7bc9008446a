"""Reading a JSON file of ours that carries a `format_version`."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from monitor.errors import MonitorError, describe

Stored = TypeVar("Stored", bound=BaseModel)


def read_versioned(path: Path, model: type[Stored], remedy: str) -> Stored:
    """Read a file of `model`'s default version. `remedy` is for a damaged file."""
    version = model.model_fields["format_version"].default
    try:
        fields = json.loads(path.read_bytes())
        if isinstance(fields, dict) and fields.get("format_version") != version:
            raise MonitorError(f"{path} is not of format version {version}. Upgrade.")
        return model.model_validate(fields)
    except OSError as error:
        raise MonitorError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        why = describe(error) if isinstance(error, ValidationError) else error
        raise MonitorError(f"{path} is damaged: {why}.", remedy) from None
