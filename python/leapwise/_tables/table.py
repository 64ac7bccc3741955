"""Frames, dicts and arrays behind one interface: named columns, read when first asked for."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from leapwise._support import Floats, Ints, cited, read_only
from leapwise._tables.arrays import DOUBLE, Matrix, epsilon_of, is_boolean
from leapwise._tables.column import Column, Labels, take
from leapwise._tables.dtypes import read_column, read_levels
from leapwise._tables.frames import Frame
from leapwise._tables.names import Numbered, Numbering, hint_among

# Reading a frame's columns together saves a call for each, and costs a copy. That pays only where
# the columns are short and are more than a few.
_MOST_BULK_ROWS = 20_000
_FEWEST_BULK_COLUMNS = 8


class Bulk(NamedTuple):
    """Columns of finite numbers that were read together."""

    names: Sequence[str]
    matrix: Floats


_NO_BULK = Bulk((), np.empty((0, 0)))


class Table:
    """`argument` names the table in errors, and `source` gives a column by its position."""

    def __init__(
        self,
        argument: str,
        names: Sequence[str],
        n: int,
        source: Callable[[int], Any],
        index: Any = None,
        matrix: Matrix | None = None,
        frame: Frame | None = None,
    ) -> None:
        self.frame = frame  # whose columns come first in `names`
        self.matrix = matrix  # all the columns at once, where they are one array of numbers
        self.argument, self.names, self.n, self.index = argument, names, n, index
        self.source = source
        self._given: dict[str, Any] = {}
        self._read: dict[str, Column] = {}
        self._levels: dict[str, Labels] = {}

    @cached_property
    def _positions(self) -> Mapping[str, int]:
        if isinstance(self.names, Numbered):
            return Numbering(len(self.names))
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @cached_property
    def repeated(self) -> list[str]:
        if len(self._positions) == len(self.names):
            return []
        return [name for name, count in Counter(self.names).items() if count > 1]

    def __contains__(self, name: str) -> bool:
        if type(self.names) is Numbered and not name.startswith("x"):
            return False  # every search of an array asks this of "y"
        return name in self._positions

    def require(self, names: Iterable[str]) -> None:
        """Refuse names that are not those of exactly one column."""
        wanted, known = dict.fromkeys(names), self._positions
        if absent := [name for name in wanted if name not in known]:
            hint = hint_among(absent[0], self.names) or f"; its columns are {cited(self.names)}"
            raise ValueError(f"{self.argument} has no column {cited(absent)}{hint}")
        if self.repeated and (repeated := [name for name in self.repeated if name in wanted]):
            raise ValueError(
                f"{self.argument} has duplicate column names: {cited(repeated)}; "
                "give each column a name of its own"
            )

    def __getitem__(self, name: str) -> Column:
        if name not in self._read:
            self._read[name] = read_column(f"column {name!r}", self.given(name))
        return self._read[name]

    def levels(self, name: str) -> Labels:
        """The column as categories, whatever its type."""
        if name not in self._levels:
            self._levels[name] = read_levels(name, self.given(name))
        return self._levels[name]

    def given(self, name: str) -> Any:
        """The column in its own type, as a series or an array."""
        if name not in self._given:
            if name not in self._positions or self.repeated:
                self.require([name])
            self._given[name] = self.source(self._positions[name])
        return self._given[name]

    def positions(self, names: Sequence[str]) -> list[int]:
        self.require(names)
        return list(map(self._positions.__getitem__, names))

    def as_matrix(self) -> Matrix | None:
        """All the columns as one array, if their types are all numbers. It may be no copy."""
        frame = self.frame
        if frame is None or len(frame.names) < len(self.names):
            return self.matrix
        return frame.numbers(None) if all(map(frame.holds_numbers, frame.typical)) else None

    def read_bulk(
        self, names: Sequence[str], rows: Ints | None = None, borrow: bool = False
    ) -> Bulk:
        """These rows of those among the columns that are finite and are quicker to read together.

        The caller reads the others one by one, and so finds what is wrong with them. With `borrow`,
        a run of an array's columns is not copied, and is read-only.
        """
        frame, matrix = self.frame, self.matrix
        if matrix is not None:
            at = self.positions(names)
            if borrow and at and at == list(range(at[0], at[0] + len(at))):
                matrix = read_only(matrix[:, at[0] : at[0] + len(at)])
            else:
                # take is much the faster along rows, but copies any other layout first.
                some = np.array(at, dtype=np.intp)
                matrix = matrix.take(some, 1) if matrix.flags.c_contiguous else matrix[:, some]
        elif frame is not None and self.n <= _MOST_BULK_ROWS and len(names) >= _FEWEST_BULK_COLUMNS:
            plain = frame.by_type(frame.holds_numbers)
            found = {self.names[j]: j for j in self.positions(names) if plain[j]}
            names, matrix = list(found), frame.numbers(list(found.values())) if found else None
        if matrix is None:
            return _NO_BULK
        matrix = np.asarray(take(matrix, rows), dtype=np.float64)
        if (finite := np.isfinite(matrix)).all():
            return Bulk(names, matrix)
        whole: Any = finite.all(axis=0)
        return Bulk(list(compress(names, whole.tolist())), matrix[:, whole])

    def finite(self, names: Sequence[str]) -> Sequence[str]:
        """Those of the columns that `read_bulk` would give, without a copy where all are finite."""
        if self.matrix is not None and 4 * len(names) > len(self.names):
            self.require(names)
            with np.errstate(over="ignore", invalid="ignore"):
                if np.isfinite(self.matrix.sum()):
                    return names
        return self.read_bulk(names).names

    def is_boolean(self, name: str) -> bool:
        """Whether the column holds true and false, although it is read as 1 and 0."""
        if len(self._given) >= _FEWEST_BULK_COLUMNS and name in self._never_boolean:
            return False
        return is_boolean(self.given(name))

    def booleans(self) -> Sequence[str]:
        """The columns of an array or a frame whose type is boolean."""
        frame = self.frame
        if frame is None:
            return self.names if self.matrix is not None and is_boolean(self.source(0)) else ()
        if not any("bool" in frame.type_name(j) for j in frame.typical):
            return ()
        types = zip(self.names, frame.by_type(frame.type_name), strict=False)
        return [name for name, kind in types if "bool" in kind]

    @cached_property
    def _never_boolean(self) -> set[str]:
        """The columns of a frame that their type alone rules out, which need not be fetched."""
        frame = self.frame
        types = zip(self.names, frame.by_type(frame.type_name) if frame else (), strict=False)
        return {name for name, kind in types if kind != "object" and "bool" not in kind}

    def epsilons(self) -> Floats | None:
        """The machine epsilon of each column as it is stored, or None if all have float64's."""
        if self.matrix is not None:
            epsilon = epsilon_of(self.matrix)
            return np.full(len(self.names), epsilon) if epsilon > DOUBLE else None
        frame = self.frame
        first = len(frame.names) if frame else 0
        others = [epsilon_of(self.source(j)) for j in range(first, len(self.names))]
        if max([*others, *(map(frame.epsilon, frame.typical) if frame else ())]) == DOUBLE:
            return None
        return np.array([*(frame.by_type(frame.epsilon) if frame else ()), *others])

    def epsilons_of(self, names: Sequence[str]) -> Mapping[str, float] | None:
        """As `epsilons`, by name, for at least these columns."""
        if len(names) < _FEWEST_BULK_COLUMNS:
            found = {name: epsilon_of(self.given(name)) for name in names}
            return found if max(found.values()) > DOUBLE else None
        every = self.epsilons()
        return None if every is None else dict(zip(self.names, every.tolist(), strict=True))

    def with_column(self, name: str, values: Any, index: Any) -> "Table":
        def source(j: int) -> Any:
            return self.source(j) if j < len(self.names) else values

        return Table(self.argument, (*self.names, name), self.n, source, index, None, self.frame)

    def with_names(self, names: Sequence[str]) -> "Table":
        return Table(self.argument, names, self.n, self.source, self.index, self.matrix, self.frame)


def split_column(table: Table, name: str) -> tuple[Any, Any]:
    """One column as it was given, and a frame or dict of the others."""
    (position,) = table.positions([name])
    if table.frame is not None:
        return table.source(position), table.frame.without(position)
    rest = {own: table.source(j) for j, own in enumerate(table.names)}
    return rest.pop(name), rest
