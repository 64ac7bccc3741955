"""How much noise the default choice keeps where rows are few: python -m bench.few_rows [RUNS]"""

import sys

import numpy as np

import leapwise as lw

SHAPES = [(20, 25), (50, 26), (50, 48), (50, 52), (71, 4000), (100, 500), (200, 190), (200, 210)]
RULES = {
    "best()": lambda X, y: lw.forward(X, y, max_size=min(len(y) - 2, X.shape[1])).best(),
    "best('ebic')": lambda X, y: lw.forward(X, y).best("ebic"),
    "stepwise": lambda X, y: lw.stepwise(X, y).model,
}


def outcomes(n: int, p: int, signals: int, runs: int) -> list[str]:
    """By rule: the mean noise columns kept, the runs with over 3, and the share of signals."""
    noise, found = np.zeros((2, len(RULES), runs))
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n, p))
        y = X[:, :signals].sum(axis=1) + rng.normal(size=n)
        for i, rule in enumerate(RULES.values()):
            held = rule(X, y).slopes != 0
            noise[i, seed], found[i, seed] = held[signals:].sum(), held[:signals].sum()
    return [
        f"{kept.mean():.2f}, {(kept > 3).sum()}, {true.mean() / max(signals, 1):.0%}"
        for kept, true in zip(noise, found, strict=True)
    ]


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("Rows", "Candidates", "Signals", *RULES, sep=" | ")
    for n, p in SHAPES:
        for signals in (0, 2, 5):
            print(n, p, signals, *outcomes(n, p, signals, runs), sep=" | ", flush=True)
