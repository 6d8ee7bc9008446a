import pytest

from monitor.errors import MonitorError
from monitor.sensors.context.traits import Traits
from monitor.store.questionnaires import traits_from_answers, traits_from_file

ANSWERS = [number * 7 % 5 + 1 for number in range(44)]
ROW = ",".join(map(str, ANSWERS))
SUMS = Traits(
    openness=38, conscientiousness=30, extraversion=25.5, agreeableness=33, neuroticism=20
)


def header(name):
    return ",".join(name.format(number) for number in range(1, 45))


@pytest.fixture
def read(tmp_path):
    def read(text, participant="P2"):
        (tmp_path / "bfi.csv").write_text(text, encoding="utf-8")
        return traits_from_file(tmp_path / "bfi.csv", participant)

    return read


def test_a_survey_form_with_the_wording_in_its_header_is_read(read):
    text = f"Timestamp,Participant ID,{header('{}. Is like this')}\n2 May,P2,{ROW}\n"
    assert read(text) == traits_from_answers(ANSWERS)


def test_agreeing_with_everything_shows_each_traits_reversed_items():
    assert traits_from_answers([5] * 44) == Traits(
        openness=8 * 5 + 2,
        conscientiousness=5 * 5 + 4,
        extraversion=5 * 5 + 3,
        agreeableness=5 * 5 + 4,
        neuroticism=5 * 5 + 3,
    )


def test_every_item_counts_toward_exactly_one_trait():
    middle = traits_from_answers([3] * 44).model_dump()
    for item in range(44):
        moved = traits_from_answers([3 + (i == item) for i in range(44)]).model_dump()
        assert sorted(abs(moved[trait] - middle[trait]) for trait in middle) == [0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("answers", "cause"),
    [([3] * 43, "43 answers"), ([3] * 43 + [6], "answer 44 is 6"), ([2.5] * 44, "whole numbers")],
)
def test_wrong_answers_are_named(answers, cause):
    with pytest.raises(MonitorError, match=cause):
        traits_from_answers(answers)


@pytest.mark.parametrize(
    "text",
    [
        f"{header('{}')}\n{ROW}\n",
        f"Pilot study\n\nID,{header('BFI_{:02}')}\nP1,{'3,' * 44}\np2,{ROW}\n".replace(",", ";"),
        "Item\tAnswer\n" + "".join(f"Q{n + 1}\t{ANSWERS[n]}\n" for n in reversed(range(44))),
    ],
    ids=["one row", "a spreadsheet of several people", "a row for each item"],
)
def test_answers_are_read_in_any_usual_layout(read, text):
    assert read(text) == traits_from_answers(ANSWERS)


@pytest.mark.parametrize(
    "text",
    [
        "Neuroticism,Agreeableness,Extraversion,Conscientiousness,Openness\n20,33,25.5,30,38\n",
        "participant_id;O;C;E;A;N\nP2;38;30;25,5;33;20\n",
    ],
)
def test_five_sums_are_read_by_name(read, text):
    assert read(text) == SUMS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"id,{header('q{}')}\nP1,{ROW}\n", "no row whose `id` is P2"),
        (f"{header('q{}')}\n{ROW}\n{ROW}\n", "2 rows"),
        (f"{header('q{}')}\n{ROW[1:]}\n", "no answer to item 1"),
        ("item,answer\n1,3\n1,4\n", "given twice"),
        ("O,C,E,A,N\n3.8,3.3,3.2,3.7,2.5\n", "sums, not means"),
        ("O,C,E,A\n38,30,25,33\n", "no column `neuroticism`"),
        (ROW, "no header row"),
    ],
)
def test_an_unclear_file_says_what_to_fix(read, text, cause):
    with pytest.raises(MonitorError, match=cause):
        read(text)
