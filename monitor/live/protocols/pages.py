"""Which of the open participant's pages is in charge. Only that one shows the protocol."""

TICK_S = 0.25
SILENT_S = 3.0  # an open page asks much more often than this


class Pages:
    """The first page to ask has the charge, until it leaves, falls silent or is relieved."""

    def __init__(self) -> None:
        self.in_charge: str | None = None
        # Counted in ticks and not by a clock, so that a busy monitor does not blame the page.
        self.silent_s = 0.0

    def admit(self, page: str) -> bool:
        """Note that a page has asked, and say whether it is in charge."""
        if self.in_charge not in (None, page):
            return False
        self.in_charge, self.silent_s = page, 0.0
        return True

    def tick(self) -> bool:
        """Let a tick pass, and say whether the page in charge has now been silent for too long."""
        self.silent_s += TICK_S
        return self.in_charge is not None and self.silent_s > SILENT_S
