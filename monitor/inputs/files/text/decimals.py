"""Decimal numbers from text, a whole column at once."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from monitor.contract.streams import Bools, Floats

Bytes: TypeAlias = NDArray[np.uint8]

MAX_DIGITS = 19  # they fit in 64 bits
_POWERS = 10.0 ** np.arange(256)


def parse_decimals(chars: Bytes) -> tuple[Floats, Bools, Bools]:
    """The cells' numbers, which cells are plain decimals or blank, and which have a comma.

    `chars` has a column for each cell, padded with spaces above. A blank cell or a lone point
    is NaN. A cell that is not plain, such as `1e5` or a word, is left to the caller.
    """
    digits = chars - np.uint8(ord("0"))
    is_digit, is_comma = digits < 10, chars == ord(",")
    is_mark, is_minus, is_space = is_comma | (chars == ord(".")), chars == ord("-"), chars == 32
    plain = (is_digit | is_mark | is_minus | is_space).all(axis=0)
    plain &= ~(~is_space[:-1] & (is_space | is_minus)[1:]).any(axis=0)
    count = is_digit.sum(axis=0, dtype=np.uint8)
    plain &= (is_mark.sum(axis=0, dtype=np.uint8) <= 1) & (count <= MAX_DIGITS)

    digits *= is_digit
    bases = np.uint8(10) - np.uint8(9) * is_mark
    whole: NDArray[Any] = np.zeros(chars.shape[1], np.uint32 if len(chars) < 10 else np.uint64)
    for base, digit in zip(bases, digits, strict=True):
        whole *= base
        whole += digit
    places = np.arange(len(chars), dtype=np.uint8)[::-1, None]
    numbers = whole / _POWERS.take((is_mark * places).max(axis=0))
    np.negative(numbers, out=numbers, where=is_minus.any(axis=0))
    numbers[count == 0] = np.nan
    return numbers, plain, is_comma.any(axis=0)
