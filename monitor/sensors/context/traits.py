"""The Big Five, as sums over the 44 items of the Big Five Inventory."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, ConfigDict, Field

from monitor.errors import MonitorError

BFI_ITEMS = 44
LOWEST_ANSWER, HIGHEST_ANSWER = 1, 5


class Traits(BaseModel):
    """A person's Big Five sums. Each range is that of the trait's eight to ten items."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    openness: float = Field(ge=10, le=50)
    conscientiousness: float = Field(ge=9, le=45)
    extraversion: float = Field(ge=8, le=40)
    agreeableness: float = Field(ge=9, le=45)
    neuroticism: float = Field(ge=8, le=40)


TRAITS = tuple(Traits.model_fields)


def score_bfi(answers: Sequence[float], key: Mapping[str, Sequence[int]]) -> Traits:
    """Sum the answers. `key` lists each trait's item numbers; a negative one is reversed."""
    if len(answers) != BFI_ITEMS:
        raise MonitorError(f"The BFI has {BFI_ITEMS} items, but {len(answers)} answers were given.")
    for number, answer in enumerate(answers, start=1):
        if answer not in range(LOWEST_ANSWER, HIGHEST_ANSWER + 1):
            raise MonitorError(
                f"BFI answer {number} is {answer:g}. Answers are whole numbers from "
                f"{LOWEST_ANSWER} to {HIGHEST_ANSWER}."
            )

    def points(item: int) -> float:
        answer = answers[abs(item) - 1]
        return answer if item > 0 else LOWEST_ANSWER + HIGHEST_ANSWER - answer

    return Traits(**{trait: sum(map(points, items)) for trait, items in key.items()})
