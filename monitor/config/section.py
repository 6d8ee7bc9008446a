"""What all sections of the study file share."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo, model_validator

BACKSLASH_ADVICE = "write a path that has backslashes in single quotes"


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_what_was_meant(cls, given: object) -> object:
        for name in given if isinstance(given, dict) else ():
            if name not in cls.model_fields:
                meant = get_close_matches(name[:40].lower(), cls.model_fields, n=1)
                advice = f"try {meant[0]}" if meant else f"there are {', '.join(cls.model_fields)}"
                raise ValueError(f'no such setting as "{name[:40]}"; {advice}')
        return given


def _beside_the_file(path: Path, info: ValidationInfo) -> Path:
    if any(character < " " for character in str(path)):  # TOML reads "C:\temp" with a tab in it
        raise ValueError(BACKSLASH_ADVICE)
    return (info.context or {}).get("folder", Path()) / path.expanduser()


# A relative path starts from the folder of the file that holds it.
LocalPath = Annotated[Path, AfterValidator(_beside_the_file)]
