"""`[[bridges]]`: the devices that `run` connects to by itself."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from monitor.config.section import Section


def _one_word(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9:._-]{1,253}", text):
        raise ValueError("use only letters, digits, ':', '.', '-' and '_'")
    return text


Word = Annotated[str, AfterValidator(_one_word)]  # safe in a server's command and in a source id

_SETTINGS_OF = {
    "e4": {"address"},
    "heart-rate": {"address"},
    "e4-server": {"host", "port", "device"},
    "gazepoint": {"host", "port", "biometrics"},
}


class BridgeSetting(Section):
    kind: Literal["e4", "e4-server", "heart-rate", "gazepoint"]
    address: Word | None = None  # Bluetooth; on macOS, the UUID that stands for it
    host: Word = "127.0.0.1"
    port: int | None = Field(None, ge=1, le=65535)  # by default the vendor's
    device: Word | None = None  # which of the E4 server's bands
    biometrics: bool = True
    lsl: bool = False  # send over LSL in place of the pipe, so that other programs can record too
    lan: bool = False  # the same, advertised to other computers

    @model_validator(mode="after")
    def _fits_the_kind(self, info: ValidationInfo) -> Self:
        own = _SETTINGS_OF[self.kind]
        if alien := self.model_fields_set - own - {"kind", "lsl", "lan"}:
            raise ValueError(
                f"{self.kind} has no setting {min(alien)}; it takes {', '.join(sorted(own))}"
            )
        # Unattended, "the only one in range" may be on the wrist at the next desk.
        from_a_file = info.context is not None
        if from_a_file and "address" in own and self.address is None:
            raise ValueError(
                f"{self.kind} needs an address; `affect-monitor bridge scan` lists them"
            )
        return self

    def arguments(self) -> list[str]:
        """What follows `affect-monitor` to start this bridge as a child of `run`.

        It ends when its stdin closes. Unless LSL is asked for, it writes XDF to its stdout.
        """
        given = self.model_dump(
            include={"address", "host", "port", "device"}, exclude_defaults=True
        )
        return [
            "bridge",
            self.kind,
            "--child" if self.lsl or self.lan else "--pipe",
            *(f"--{name}={value}" for name, value in given.items()),
            *([] if self.biometrics else ["--no-biometrics"]),
            *(["--lan"] if self.lan else []),
        ]
