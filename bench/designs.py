"""The data of a benchmark problem: synthetic, as in `ar-60`, or a table of tables.py."""

import itertools
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Unavailable(Exception):
    """This machine lacks a table or a peer. The message says which."""


@dataclass(frozen=True)
class Family:
    rows: int
    correlation: float = 0.0
    decays: bool = True  # with the distance between columns; otherwise equal for every pair
    signals: int | None = None  # coefficients that are 1, the rest being 0; by default half
    matched_noise: bool = True  # as strong as the signal; otherwise of variance 1


FAMILIES = {
    "iid": Family(1000, matched_noise=False),
    "ar": Family(500, 0.8, signals=10),
    "htt": Family(500, 0.35, signals=5),
    "equi": Family(300, 0.7, decays=False, signals=10),
    "noise": Family(200, signals=0, matched_noise=False),
}

SYNTHETIC = f"""\
  FAMILY-COLUMNS[-ROWS]         with a family from {", ".join(FAMILIES)}
  arRHO-COLUMNS-ROWS[-TRUE]     as in ar0.5-10000-1000: TRUE (10) equal effects, evenly spaced
  equiRHO-COLUMNS-ROWS[-TRUE]   the same, with one correlation for every pair of columns
  dummies-SETS[-ROWS]           all three dummies of each of SETS factors, as separate columns
  binomial-PROBLEM              any other problem, with whether its response is above the median
  poisson-PROBLEM               the same, with counts whose mean grows with the response's rank"""


def synthetic(family: Family, p: int, rows: int | None, seed: int) -> tuple[Floats, Floats]:
    random = np.random.default_rng([seed, p])
    distance = np.abs(np.arange(p)[:, None] - np.arange(p))
    covariance = family.correlation ** (distance if family.decays else distance.clip(max=1))
    X = random.standard_normal((rows or family.rows, p)) @ np.linalg.cholesky(covariance).T
    signals = p // 2 if family.signals is None else min(p, family.signals)
    slopes = np.isin(np.arange(p), random.choice(p, signals, replace=False)).astype(float)
    noise = np.sqrt(slopes @ covariance @ slopes) if family.matched_noise else 1.0
    return X, X @ slopes + noise * random.standard_normal(len(X))


def standardise(values: Floats) -> Floats:
    """A vector, or each column of a matrix, centred and of length 1. A constant becomes 0."""
    centred = values - values.mean(axis=0)
    length = np.sqrt(np.einsum("i...,i...->...", centred, centred))
    centred /= np.where(length > 0, length, 1)
    return centred


def sparse(
    decays: bool, correlation: float, seed: int, p: int, rows: int, signals: int = 10
) -> tuple[Floats, Floats]:
    """The design of the papers on large p, whose signal has five times the variance of the noise.

    It forms no p × p matrix. The published objectives depend on the order of the draws.
    """
    if not 1 <= signals <= p:
        raise SystemExit(f"{p} columns cannot hold {signals} true ones")
    draw = np.random.RandomState(seed).standard_normal
    columns = draw((p, rows))
    if decays:
        for previous, column in itertools.pairwise(columns):
            column *= np.sqrt(1 - correlation**2)
            column += correlation * previous
    else:
        columns += np.sqrt(correlation / (1 - correlation)) * draw(rows)
    signal = columns[p // signals * np.arange(signals)].sum(axis=0)
    noise = draw(rows) * np.sqrt(signal.var(ddof=1) / 5)
    return standardise(columns.T), standardise(signal + noise)


def dummies(seed: int, sets: int, rows: int = 300) -> tuple[Floats, Floats]:
    """What `pandas.get_dummies` makes of factors of three levels. Five columns have an effect."""
    random = np.random.default_rng([seed, sets])
    X = np.eye(3)[random.integers(3, size=(rows, sets))].reshape(rows, -1)
    return X, X[:, :15:3].sum(axis=1) + random.standard_normal(rows)


def discrete(y: Floats, family: str, seed: int) -> Floats:
    if family == "binomial":
        return (y > np.median(y)).astype(float)
    ranks = y.argsort().argsort() / len(y)
    return np.random.default_rng(seed).poisson(np.exp(2 * ranks)).astype(float)


def load(problem: str, seed: int) -> tuple[Floats, Floats]:
    """X and y. SYNTHETIC lists the forms of name that are not tables."""
    family, *parts = problem.split("-")
    if family in ("binomial", "poisson") and parts:
        X, y = load("-".join(parts), seed)
        return X, discrete(y, family, seed)
    shape = [int(part) for part in parts] if all(map(str.isdigit, parts)) else []
    if family in FAMILIES and len(shape) in (1, 2):
        return synthetic(FAMILIES[family], shape[0], shape[1] if shape[1:] else None, seed)
    if (named := re.fullmatch(r"(ar|equi)(0|0\.\d+)", family)) and len(shape) in (2, 3):
        return sparse(named[1] == "ar", float(named[2]), seed, *shape)
    if family == "dummies" and len(shape) in (1, 2):
        return dummies(seed, *shape)
    from bench.tables import load_table  # here, since the peers' interpreter may have no pandas

    return load_table(problem)


def fold_labels(rows: int, seed: int, repeats: int = 50, folds: int = 10) -> NDArray[np.int64]:
    """A row of balanced labels from 1 on for each repeat."""
    labels = np.tile(np.arange(rows) % folds + 1, (repeats, 1))
    return np.random.default_rng(seed).permuted(labels, axis=1)
