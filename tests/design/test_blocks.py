"""Plain blocks are held by name alone, which must change nothing but the time taken."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from leapwise._design import Blocks, Part
from leapwise._formula import Variable
from leapwise._tables import Labels

NUMBERS = {name: np.arange(4.0) + 10 * j for j, name in enumerate("abcd")}
FACTOR = Variable("g", levels=("u", "v", "w"))
CODES = np.array([0, 1, 2, 1])
BLOCKS = Blocks(["a", "b", "", "c", "d"], {2: (Part(FACTOR, range(1, 3)),)})
EXPECTED = {**NUMBERS, "gv": CODES == 1, "gw": CODES == 2}


def built(blocks):
    plain = np.array([NUMBERS[name] for name in blocks.plain]).reshape(-1, 4).T
    variables = (part.variable for block in blocks.coded.values() for part in block)
    values = {v: NUMBERS.get(v.name, Labels(FACTOR.levels, CODES, True)) for v in variables}
    return blocks.build(plain, values, 4)


@pytest.mark.parametrize("plain", [c for k in range(5) for c in combinations("abcd", k)])
def test_any_of_the_columns_of_numbers_may_be_plain(plain):
    blocks = BLOCKS.plain_only(plain)
    assert blocks.plain == list(plain)
    assert blocks.sources() == ["a", "b", "g", "c", "d"]
    assert blocks.column_names() == ["a", "b", "gv", "gw", "c", "d"]
    assert blocks.widths.tolist() == [1, 1, 2, 1, 1]
    assert_array_equal(built(blocks).T, [EXPECTED[name] for name in blocks.column_names()])


@pytest.mark.parametrize(
    ("positions", "names"),
    [([0, 4], ["a", "d"]), ([2], ["gv", "gw"]), ([1, 2], ["b", "gv", "gw"])],
)
def test_picked_blocks_keep_their_columns(positions, names):
    blocks = BLOCKS.pick(positions)
    assert blocks.column_names() == names
    assert_array_equal(built(blocks).T, [EXPECTED[name] for name in names])
