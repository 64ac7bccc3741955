"""R's `set.seed` and `sample`, so that a script ported from R gets the very same splits."""

import itertools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from leapwise._support import Floats, Ints, one_of, whole_number

__all__ = ["Generator", "set_seed"]

_MAX_INTEGER = 2**31 - 1
_HASHED_ABOVE = 10**7
_MAX_WEIGHTED = 200


def set_seed(seed: int, sample_kind: str = "Rejection") -> "Generator":
    """Return R's default generator as `set.seed(seed)` leaves it. There is no global state.

    Parameters
    ----------
    seed : int
        The seed that the R script uses.
    sample_kind : {"Rejection", "Rounding"}
        "Rounding" reproduces `sample` as it was before R 3.6.

    Returns
    -------
    Generator
        Make the script's draws from it, in the script's order.

    Examples
    --------
    >>> import leapwise as lw
    >>> lw.rcompat.set_seed(10).sample(263, 3)  # in R: set.seed(10); sample(263, 3) - 1
    array([136,  71, 210])
    """
    return Generator(seed, sample_kind)


class Generator:
    """R's Mersenne Twister. Make one with `set_seed`.

    Examples
    --------
    >>> import leapwise as lw
    >>> lw.rcompat.set_seed(1).runif(2).round(4)  # in R: set.seed(1); runif(2)
    array([0.2655, 0.3721])
    """

    def __init__(self, seed: int, sample_kind: str = "Rejection") -> None:
        seed = whole_number("seed", seed, -_MAX_INTEGER, _MAX_INTEGER)
        self._rounding = one_of("sample_kind", sample_kind, ("Rejection", "Rounding")) == "Rounding"
        # The state is a run of the congruential generator 69069 s + 1, from its 52nd value on.
        run = itertools.accumulate(range(675), lambda s, _: (69069 * s + 1) % 2**32, initial=seed)
        key = np.array(list(run)[52:], dtype=np.uint32)
        self._twister = np.random.MT19937(0)
        self._twister.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": 624}}

    def runif(self, n: int) -> Floats:
        """Return `n` uniform numbers between 0 and 1, as R's `runif(n)` does."""
        words = self._twister.random_raw(whole_number("n", n))
        return np.maximum(words / 2**32, 0.5 / (2**32 - 1))

    def sample(
        self,
        x: int | ArrayLike,
        size: int | None = None,
        replace: bool = False,
        prob: ArrayLike | None = None,
    ) -> NDArray[Any]:
        """Draw as R's `sample` does.

        Parameters
        ----------
        x : int or array-like
            The values to draw from. An integer n stands for the row positions 0 to n - 1, which
            are the rows that R calls 1 to n.
        size : int, optional
            How many to draw; by default as many as there are.
        replace : bool
            Whether a value can be drawn again.
        prob : array-like, optional
            A weight for each value. With `replace`, at most 200 may be positive.

        Returns
        -------
        numpy.ndarray
        """
        values = np.asarray(x)
        if values.ndim > 1:
            raise ValueError(f"x must be a count or a list of values, not of shape {values.shape}")
        n = len(values) if values.ndim else whole_number("x", x, 0, _MAX_INTEGER)
        size = n if size is None else whole_number("size", size)
        if size > n and not (replace and n):
            raise ValueError(f"size is {size}, but x has {n} values: lower it or set replace=True")
        if prob is not None:
            drawn = self._weighted(_checked_weights(prob, n, size, replace), size, replace)
        elif replace:
            drawn = self._below(n, size)
        else:
            drawn = self._distinct(n, size)
        return values[drawn] if values.ndim else drawn

    def _below(self, n: int, count: int) -> Ints:
        if self._rounding:
            return (n * self.runif(count)).astype(np.int64)
        # A candidate is the low bits of one or two 16-bit draws; those of n or more are rejected.
        bits = (n - 1).bit_length()
        kept = [np.empty(0, np.uint64)]
        while count:
            draws = self._twister.random_raw(count * (bits // 16 + 1)) >> 16
            candidates = (draws[::2] << 16 | draws[1::2] if bits >= 16 else draws) % 2**bits
            kept.append(candidates[candidates < n])
            count -= len(kept[-1])
        return np.concatenate(kept).astype(np.int64)

    def _distinct(self, n: int, size: int) -> Ints:
        if n > _HASHED_ABOVE and size <= n / 2:
            seen: dict[int, None] = {}
            while len(seen) < size:
                seen.update(dict.fromkeys(self._below(n, size - len(seen)).tolist()))
            return np.array(list(seen), dtype=np.int64)
        pool, drawn = np.arange(n), np.empty(size, np.int64)
        for i in range(size):
            j = self._below(n - i, 1)[0]
            drawn[i], pool[j] = pool[j], pool[n - i - 1]
        return drawn

    def _weighted(self, weights: Floats, size: int, replace: bool) -> Ints:
        order = _heaviest_first(weights)
        shares = weights[order] / weights.sum()
        if replace:
            return order[np.searchsorted(np.cumsum(shares)[:-1], self.runif(size))]
        drawn, left = np.empty(size, np.int64), 1.0
        for i, uniform in enumerate(self.runif(size)):
            j = np.searchsorted(np.cumsum(shares)[:-1], left * uniform)
            drawn[i], left = order[j], left - shares[j]
            order, shares = np.delete(order, j), np.delete(shares, j)
        return drawn


def _checked_weights(prob: ArrayLike, n: int, size: int, replace: bool) -> Floats:
    weights = np.asarray(prob, dtype=np.float64)
    if weights.shape != (n,) or not np.all(np.isfinite(weights) & (weights >= 0)):
        raise ValueError(f"prob must hold {n} finite weights, none of them negative")
    positive = np.count_nonzero(weights)
    if positive < (1 if replace else size):
        raise ValueError(f"prob has only {positive} positive weights, too few to draw {size}")
    if replace and positive > _MAX_WEIGHTED:
        raise ValueError(
            f"prob has over {_MAX_WEIGHTED} positive weights, where R changes to a method that "
            "is not reproduced here: export the draws from R"
        )
    return weights


def _heaviest_first(weights: Floats) -> Ints:
    """A heapsort, since equal weights come out of R in the order that one leaves them in."""
    heap = list(range(len(weights)))

    def sift(parent: int, end: int) -> None:
        while (child := 2 * parent + 1) < end:
            if child + 1 < end and weights[heap[child + 1]] < weights[heap[child]]:
                child += 1
            if weights[heap[parent]] <= weights[heap[child]]:
                return
            heap[parent], heap[child], parent = heap[child], heap[parent], child

    for parent in reversed(range(len(heap) // 2)):
        sift(parent, len(heap))
    for end in reversed(range(1, len(heap))):
        heap[0], heap[end] = heap[end], heap[0]
        sift(0, end)
    return np.array(heap, dtype=np.int64)
