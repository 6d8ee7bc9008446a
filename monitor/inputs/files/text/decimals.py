"""Decimal numbers from text, a whole column at once."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from monitor.contract.streams import Bools, Floats

Bytes: TypeAlias = NDArray[np.uint8]

MAX_DIGITS = 19  # they fit in 64 bits
_POWERS = 10.0 ** np.arange(256)


def parse_decimals(chars: Bytes) -> tuple[Floats, Bools, Bytes]:
    """The cells' numbers, which cells are plain decimals or blank, and each one's decimal mark.

    `chars` has a column for each cell, padded with spaces above. A blank cell or a lone point
    is NaN. A cell that is not plain, such as `1e5` or a word, is left to the caller.
    """
    digits = chars - np.uint8(ord("0"))
    is_digit, is_mark = digits < 10, (chars | np.uint8(2)) == ord(".")  # or a comma
    is_minus, is_space = chars == ord("-"), chars == ord(" ")
    leading = is_minus | is_space
    odd = ~(leading | is_digit | is_mark)
    odd[1:] |= leading[1:] > is_space[:-1]  # a sign or space within the number
    count, marks = _count(is_digit), _count(is_mark)
    plain = ~odd.any(axis=0) & (marks <= 1) & (count <= MAX_DIGITS)

    digits *= is_digit.view(np.uint8)
    at_mark = is_mark.view(np.uint8)
    numbers = _joined(digits, np.uint8(10) - np.uint8(9) * at_mark).astype(np.float64)
    if marks.any():
        places = (at_mark * np.arange(len(chars), dtype=np.uint8)[::-1, None]).max(axis=0)
        alike = places.min() == places.max()
        numbers /= _POWERS[places[0]] if alike else _POWERS.take(places)
        marks = (at_mark * chars).max(axis=0)
    if is_minus.any():
        numbers *= np.int8(1) - np.int8(2) * is_minus.any(axis=0)
    if not count.all():
        numbers[count == 0] = np.nan
    return numbers, plain, marks


def _count(flags: Bools) -> Bytes:
    return flags.view(np.uint8).sum(axis=0, dtype=np.uint8)


def _joined(digits: NDArray[Any], bases: NDArray[Any]) -> NDArray[Any]:
    """Each column's digits as one integer. Neighbours join in pairs, in the fewest bits."""
    for kind in (np.uint8, np.uint16, np.uint32, np.uint64, np.uint64, np.uint64):
        if len(digits) == 1:
            break
        digits, bases = digits.astype(kind, copy=False), bases.astype(kind, copy=False)
        spare = len(digits) % 2  # the top row then waits for the next round
        low = slice(spare + 1, None, 2)
        joined, scales = digits[1 - spare :: 2].copy(), bases[1 - spare :: 2].copy()
        joined[spare:] += digits[spare::2] * bases[low]
        scales[spare:] *= bases[spare::2]
        digits, bases = joined, scales
    return digits[0]
