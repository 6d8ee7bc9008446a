"""`[streams.ROLE]`: which stream fills a role, where no device profile says so."""

from monitor.settings.section import Section


class StreamSetting(Section):
    name: str | None = None
    host: str | None = None  # another computer; naming it allows its streams
    channels: list[str | int] = []
    unit: str | None = None
