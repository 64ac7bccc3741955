"""The data of a benchmark problem: synthetic, as in `ar-60`, or a table from LEAPWISE_SHARED."""

import os
from dataclasses import dataclass
from pathlib import Path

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


def shared_file(*parts: str) -> Path:
    folder = os.environ.get("LEAPWISE_SHARED")
    if not folder:
        raise Unavailable("LEAPWISE_SHARED is not set")
    if not (path := Path(folder, *parts)).is_file():
        raise Unavailable(f"{path} does not exist")
    return path


def synthetic(family: Family, p: int, rows: int | None, seed: int) -> tuple[Floats, Floats]:
    random = np.random.default_rng([seed, p])
    distance = np.abs(np.arange(p)[:, None] - np.arange(p))
    covariance = family.correlation ** (distance if family.decays else distance.clip(max=1))
    X = random.standard_normal((rows or family.rows, p)) @ np.linalg.cholesky(covariance).T
    signals = p // 2 if family.signals is None else min(p, family.signals)
    slopes = np.isin(np.arange(p), random.choice(p, signals, replace=False)).astype(float)
    noise = np.sqrt(slopes @ covariance @ slopes) if family.matched_noise else 1.0
    return X, X @ slopes + noise * random.standard_normal(len(X))


def load(problem: str, seed: int) -> tuple[Floats, Floats]:
    """X and y. A synthetic problem is FAMILY-COLUMNS or FAMILY-COLUMNS-ROWS."""
    family, *shape = problem.split("-")
    if family in FAMILIES and len(shape) in (1, 2) and all(map(str.isdigit, shape)):
        rows = int(shape[1]) if len(shape) == 2 else None
        return synthetic(FAMILIES[family], int(shape[0]), rows, seed)
    table = np.loadtxt(shared_file("data", "bench", f"{problem}.csv"), delimiter=",", skiprows=1)
    return table[:, 1:], table[:, 0]


def fold_labels(rows: int, seed: int, repeats: int = 50, folds: int = 10) -> NDArray[np.int64]:
    """A row of balanced labels from 1 on for each repeat."""
    labels = np.tile(np.arange(rows) % folds + 1, (repeats, 1))
    return np.random.default_rng(seed).permuted(labels, axis=1)
