"""Where a protocol stands: all that a restarted monitor needs to go on with it."""

import secrets
from collections.abc import Collection

from pydantic import BaseModel, Field

from monitor.live.protocols.screens import Slide


class Position(BaseModel):
    title: str = ""
    slides: list[Slide] = Field(default_factory=list)  # in their shuffled order
    place: int = 0
    run: str = Field(default_factory=lambda: secrets.token_hex(4))
    attempt: int = 0  # rises when a slide is broken off, so that its late reports are not taken
    elapsed_s: float = 0.0  # of a task's slide, before it was last shown
    paused: bool = False
    trials: int = 0  # spelled out in this session so far
    alerts: list[str] = Field(default_factory=list)

    @property
    def slide(self) -> Slide | None:
        return self.slides[self.place] if self.place < len(self.slides) else None

    @property
    def key(self) -> str:
        """Names the present slide, so that a late or repeated report changes nothing."""
        return f"{self.run}-{self.place}-{self.attempt}"

    def go_to(self, place: int) -> None:
        self.place, self.elapsed_s = place, 0.0

    def skip_unit(self) -> None:
        """Go past the rest of the present trial, task or series of greys."""
        unit = self.slides[self.place].unit
        self.go_to(self.place + 1)
        while unit and self.slide and self.slide.unit == unit:
            self.place += 1

    def rewind(self) -> None:
        """Go back to where a slide that was broken off can begin again."""
        slide = self.slides[self.place]
        self.attempt += 1
        if slide.clip:
            self.place -= 1  # to its cross
        while (
            slide.kind == "grey" and self.place and self.slides[self.place - 1].unit == slide.unit
        ):
            self.place -= 1

    def leave_out(self, units: Collection[str]) -> None:
        """Drop these later units."""
        self.slides = [slide for slide in self.slides if slide.unit not in units]
