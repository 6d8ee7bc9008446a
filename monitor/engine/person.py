"""Everything that the engine knows about one person."""

from pydantic import BaseModel, ConfigDict

from monitor.engine.ratings import Ratings
from monitor.sensors.context.traits import Traits


class Person(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    baselines: dict[str, dict[str, float]] = {}  # by sensor: "wrist", "eye", "face"
    traits: Traits | None = None
    ratings: Ratings = Ratings()
    room_lux: float | None = None
    room_temp_c: float | None = None
