"""Sufficient statistics of rows seen in chunks."""

import copy
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self

import numpy as np

from leapwise import _core
from leapwise._core import NotFinite, Triangle
from leapwise._core.rows import Route, RowMoments
from leapwise._design import NoRows, Options, chunk_design
from leapwise._moments.gram import factor_gram, with_exact_dependencies
from leapwise._moments.triangle import require_room, rows_of
from leapwise._runtime import Job
from leapwise._support import Floats, cited, whole_number
from leapwise._tables import as_array, as_frame, index_of, read_vector

MAX_NAMES = 20_000  # the moments take 8 p² bytes
_STATE_VERSION = 2


class Moments:
    """The sufficient statistics of rows seen in chunks, for any search in place of `X, y`.

    Memory is that of a p × p matrix, however many rows are added. Moments of the same columns
    can be added with `+` or `sum`, and pickled, so chunks can be read in different processes.

    Parameters
    ----------
    names : sequence of str, or int
        The predictors, or their number, which names them `x0`, `x1`, ...
    response : str, optional
        The response's name. By default that of the first `y` that has one, or `"y"`.

    Attributes
    ----------
    names : tuple of str
    weighted : bool
        Whether any chunk came with `weights`.
    dropped : dict
        The rows that each incomplete column cost under `missing="drop"`.
    n_dropped : int
        Incomplete rows in all.

    Examples
    --------
    The chunks might come from `pandas.read_csv(path, chunksize=100_000)`.

    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> moments = lw.Moments(["Gr_Liv_Area", "Year_Built", "Year_Sold"])
    >>> for chunk in homes[:1000], homes[1000:]:
    ...     moments = moments.update(chunk, "Sale_Price")
    >>> lw.best_subsets(moments).best("bic").terms
    ('Gr_Liv_Area', 'Year_Built')
    """

    __module__ = "leapwise._moments"  # as pickles of every version name it

    def __init__(self, names: Iterable[str] | int, response: str | None = None) -> None:
        self.names = _read_names(names)
        if response is not None and (not isinstance(response, str) or response in self.names):
            raise ValueError(f"response must be a name that is not among names, not {response!r}")
        self.weighted = False
        self.dropped: dict[str, int] = {}
        self.n_dropped = 0
        self.epsilon: Floats | None = None  # as in a Design, and the coarsest of all the chunks
        self.booleans: frozenset[str] = frozenset()  # the columns that came as true and false
        self._response = response
        self._totals: RowMoments | None = None
        self._digests: frozenset[bytes] = frozenset()  # of up to p + 2 distinct rows
        self._unseen = 0  # rows that came as a Gram matrix, taken to be distinct
        self._noise = np.zeros(len(self.names) + 1)  # of their products: see gram.py

    @property
    def response(self) -> str:
        """The response's name."""
        name = self._response or "y"
        while name in self.names:
            name += "_"
        return name

    @property
    def n(self) -> float:
        """The rows of positive weight so far, each counted by its frequency."""
        return 0.0 if self._totals is None else self._totals.n

    def update(
        self,
        X: Any,
        y: Any,
        weights: Any = None,
        *,
        frequencies: Any = None,
        missing: Literal["error", "drop"] = "error",
        threads: int | None = None,
    ) -> Self:
        """Add a chunk of rows, which may be empty. If this raises, nothing has been added.

        Parameters
        ----------
        X : array or frame
            Numbers. An array has the columns in the order of `names`. Those of a frame are found
            by name, and any others are ignored.
        y : array, series or str
            The response, or the name of its column in `X`.
        weights, frequencies, missing, threads
            As in a search.

        Returns
        -------
        Moments
            This object.
        """
        options: Options = {"weights": weights, "frequencies": frequencies, "missing": missing}
        try:
            design, booleans = chunk_design(X, y, self.names, options)
        except NoRows as error:
            self._note(False, error.dropped, error.n_dropped)
            return self
        rows = rows_of(design)
        named = y if isinstance(y, str) else getattr(y, "name", None)
        response = self._response or (design.coding.response if named else None)
        width = len(self.names) + 1
        require_room(max(len(design.y), width), width)
        with Job(threads=threads) as job:
            try:
                if self._totals is None:
                    total = _core.rows.moments(rows, Route.careful, job.runtime)
                else:
                    total = self._totals.added(rows, job.runtime)
            except NotFinite as error:
                name = (*self.names, self.response)[error.column]
                total = None
            if total is None:
                design.refuse_not_finite()
                raise ValueError(f"the values of {name!r} are too large to compute with")
            digests = self._digests
            if len(digests) < len(self.names) + 2:
                distinct = _core.rows.distinct_rows(rows, job.runtime)
                digests |= {_digest(rows.X[row]) for row in distinct}
        self._totals, self._digests, self._response = total, digests, response
        self.booleans = self.booleans.union(booleans).intersection(self.names)
        self._note(weights is not None, design.dropped, design.n_dropped, design.epsilon)
        return self

    def _note(
        self, weighted: bool, dropped: dict[str, int], n_dropped: int, epsilon: Floats | None = None
    ) -> None:
        self.weighted |= weighted
        if epsilon is not None:
            self.epsilon = epsilon if self.epsilon is None else np.maximum(self.epsilon, epsilon)
        self.dropped = dict(Counter(self.dropped) + Counter(dropped))
        self.n_dropped += n_dropped

    @classmethod
    def from_gram(
        cls,
        gram: Any,
        n: int,
        *,
        sums: Any = None,
        mean: Any = None,
        names: Iterable[str] | None = None,
        response: str | None = None,
    ) -> Self:
        """Moments from products that were summed elsewhere, such as in a database.

        Products keep half the digits of the rows. A column within their rounding of depending on
        others is taken to depend exactly, and a search refuses one that they leave in doubt.

        Parameters
        ----------
        gram : array or frame
            The products of the columns of `Z = [X y]`, with the response last.
        n : int
            The number of rows.
        sums, mean : array
            Give one. With the column `sums`, `gram` is `Z.T @ Z`. With the column `mean`, it holds
            the products of `Z - mean`: `n - 1` times the covariance matrix, and the more accurate.
        names, response : optional
            By default the columns of a frame, or else `x0`, `x1`, ... and `y`. Where they are a
            frame's own names, its columns may be in any order.

        Returns
        -------
        Moments

        Examples
        --------
        >>> import leapwise as lw
        >>> Z = lw.load_example()[["Gr_Liv_Area", "Year_Built", "Sale_Price"]]
        >>> moments = lw.Moments.from_gram(Z.T @ Z, len(Z), sums=Z.sum())
        >>> round(lw.ols(moments).r2, 3)
        0.659
        """
        n = whole_number("n", n, 1)
        if (sums is None) == (mean is None):
            raise TypeError(
                "give either sums=, if gram is Z'Z, or mean=, if it holds centred products; "
                "for a search of Z'Z with intercept=False, a mean of zeros will do"
            )
        table = as_frame("gram", gram)
        columns = map(table.source, range(len(table.names))) if table else None
        products = np.asarray(as_array("gram", gram) if columns is None else list(columns))
        width = len(products) if products.ndim else 0
        if products.dtype.kind not in "fiu" or products.shape != (width, width) or width < 2:
            raise ValueError("gram must be a square matrix of numbers, for [X y] with y last")
        argument, given = ("mean", mean) if sums is None else ("sums", sums)
        if table is not None:
            response = response or table.names[-1]
            others = [name for name in table.names if name != response][: width - 1]
            names = others if names is None else names
            if (labels := index_of(given)) is not None and set(map(str, labels)) == {*table.names}:
                given = given.rename(str)[list(table.names)]
        moments = cls(width - 1 if names is None else names, response)
        if len(moments.names) != width - 1:
            raise ValueError(f"names must have {width - 1} entries: gram's columns but the last")
        if np.shape(given) != (width,):
            raise ValueError(f"{argument} must have {width} entries: one for each column of gram")
        vector = read_vector(argument, given, width)
        if not (np.isfinite(products).all() and np.isfinite(vector).all()):
            raise ValueError(f"gram and {argument} must not hold NaN or infinity")
        wanted = [*moments.names, moments.response]
        if table is not None and set(wanted) == set(table.names):
            order = table.positions(wanted)
            products, vector = products[np.ix_(order, order)], vector[order]
        means = vector if sums is None else vector / n
        r, moments._noise = factor_gram(products, n, means, centered=sums is None)
        unit = np.ldexp(1.0, -np.frexp(np.where(moments._noise > 0, moments._noise, 1e-260))[1])
        figures = np.array([means, np.zeros(width), unit])
        moments._totals = RowMoments(r * unit, figures, n, n, n, 0.0)
        moments._unseen = n
        return moments

    def __add__(self, other: "Moments") -> "Moments":
        """The moments of the rows of both."""
        if not isinstance(other, Moments):
            return NotImplemented
        if other.names != self.names:
            raise ValueError(
                "Moments can be added only if they have the same names in the same order, not "
                f"{cited(self.names)} and {cited(other.names)}"
            )
        if self._response and other._response and self._response != other._response:
            raise ValueError(f"the responses differ: {self._response!r} and {other._response!r}")
        total = copy.copy(self)
        total._totals = self._totals or other._totals
        if self._totals and other._totals:
            with Job(threads=1) as job:
                total._totals = self._totals.merged(other._totals, job.runtime)
        total._response = self._response or other._response
        total._digests = frozenset(sorted(self._digests | other._digests)[: len(self.names) + 2])
        total.booleans = self.booleans | other.booleans
        total._unseen += other._unseen
        total._noise = np.hypot(self._noise, other._noise)
        total._note(other.weighted, other.dropped, other.n_dropped, other.epsilon)
        return total

    def __radd__(self, other: int) -> "Moments":
        """Lets `sum` start from 0."""
        return copy.copy(self) if isinstance(other, int) and other == 0 else NotImplemented

    def triangle(
        self, columns: Sequence[int] | None, intercept: bool, runtime: _core.Runtime
    ) -> Triangle:
        """For the searches alone: the triangle of the predictors at these ascending positions."""
        if self._totals is None:
            raise ValueError("these Moments hold no rows; call update(X, y) first")
        p = len(self.names)
        kept = [*(range(p) if columns is None else map(int, columns)), p]
        require_room(len(kept), len(kept))
        totals = self._totals.select(kept, runtime)
        if not intercept:
            totals = totals.uncentered(runtime)
        distinct = min(len(self._digests) + self._unseen, len(kept) + 1)
        epsilon = None if self.epsilon is None else self.epsilon[kept]
        triangle = totals.standardize(distinct, epsilon, runtime)
        assert triangle is not None  # only the quick route can fail
        if not self._unseen:
            return triangle
        names = (*self.names, self.response)
        return with_exact_dependencies(triangle, self._noise[kept], [names[j] for j in kept])

    def __repr__(self) -> str:
        rows = f"{self.n:,.15g} {'weighted ' * self.weighted}row{'s' * (self.n != 1)}"
        return f"Moments of {rows}: {self.response!r} on {cited(self.names)}"

    def __getstate__(self) -> tuple[int, dict[str, Any]]:
        return _STATE_VERSION, vars(self) | {"_totals": self._totals and self._totals.as_dict()}

    def __setstate__(self, state: tuple[int, dict[str, Any]]) -> None:
        version, fields = state
        if version > _STATE_VERSION:
            raise ValueError("these Moments were pickled by a newer leapwise; upgrade to load them")
        vars(self).update(fields)
        if version == 1:  # it took every column for float64, and stored the moments by position
            stored, self.booleans = vars(self).pop("_summary"), frozenset()
            self.epsilon, self._totals = None, stored and RowMoments(*stored)
        else:
            self._totals = fields["_totals"] and RowMoments(**fields["_totals"])


def _read_names(names: Iterable[str] | int) -> tuple[str, ...]:
    if isinstance(names, int | np.integer):
        return tuple(f"x{j}" for j in range(whole_number("names", names, 1, MAX_NAMES)))
    if isinstance(names, str) or not isinstance(names, Iterable) or getattr(names, "ndim", 1) > 1:
        raise TypeError("names must be a list of the predictors' names, or their number")
    result = tuple(map(str, names))
    whole_number("the number of names", len(result), 1, MAX_NAMES)
    if repeated := [name for name, count in Counter(result).items() if count > 1]:
        raise ValueError(f"names has duplicates: {cited(repeated)}; give each a name of its own")
    return result


def _digest(row: Floats) -> bytes:
    import hashlib  # loads OpenSSL, which most imports of leapwise never need

    # Adding zero turns -0.0 into 0.0.
    return hashlib.blake2b((row.astype("<f8") + 0.0).tobytes(), digest_size=8).digest()
