"""forward and backward: against R, against refitting, and at the edges."""

import itertools
import threading

import numpy as np
import pytest
from scipy import special, stats

import leapwise as lw
from leapwise._design import make_design
from leapwise._problem.problem import prepare, start_job
from oracles.stepwise import Oracle, random_case
from references import r_table

METHODS = [lw.forward, lw.backward]


def term_sets(path):
    return [frozenset(np.array(path.term_names)[row].tolist()) for row in path.support]


def rss_of(X, y, columns):
    q = np.linalg.qr(np.c_[np.ones(len(y)), X[:, list(columns)]])[0]
    return np.sum((y - q @ (q.T @ y)) ** 2)


def correlated(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + rng.normal(size=(n, 3)) @ rng.normal(size=(3, p))
    return X, X[:, :4] @ [1, -1, 1, -1] + rng.normal(size=n)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("table", "entry", "formula"),
    [
        ("hitters", "hitters", "Salary ~ ."),
        ("fat", "fat_without_siri_density_free", "brozek ~ . - siri - density - free"),
        ("retinol", "retinol", "retplasma ~ ."),
    ],
)
def test_paths_match_leaps(method, table, entry, formula, textbook, request):
    expected = textbook[entry][method.__name__]
    path = method(formula, request.getfixturevalue(table), min_size=1)
    plain = [name.translate(str.maketrans("", "", "[]")) for name in path.column_names]
    assert [np.array(plain)[row != 0].tolist() for row in path.coefs] == expected["columns"]
    for name in ("rss", "r2", "adj_r2", "cp"):
        np.testing.assert_allclose(path.table[name], expected[name], rtol=1e-8)


@pytest.mark.parametrize("seed", [*range(64), *range(64, 96, 3)])
def test_paths_match_refitting(seed):
    frame, terms, options = random_case(seed)
    oracle = Oracle(frame, terms, **options)
    for method, expected in ((lw.forward, oracle.forward()), (lw.backward, oracle.backward())):
        path = method("y ~ " + " + ".join(terms), frame, **options)
        assert term_sets(path) == expected
        np.testing.assert_allclose(np.c_[path.sizes, path.rss], [oracle.fit(m) for m in expected])
        np.testing.assert_allclose(path.coefs[-2], path.model(path.sizes[-2]).slopes, atol=1e-9)


@pytest.mark.parametrize("method", [*METHODS, lambda X, y: lw.forward(X, y, swap=True)])
@pytest.mark.parametrize("seed", range(5))
def test_order_and_units_of_columns_do_not_matter(method, seed):
    X, y = correlated(50, 20, seed)
    order = np.random.default_rng(seed).permutation(20)
    moved = X[:, order] * np.logspace(-12, 12, 20)
    np.testing.assert_array_equal(method(moved, 1e18 * y).support, method(X, y).support[:, order])


@pytest.mark.parametrize("method", METHODS)
def test_sizes_asked_for_do_not_change_the_path(method, carseats):
    whole = method("Sales ~ .", carseats)
    for least, most in ((0, 3), (2, 4), (4, 9)):
        kept = (least <= whole.sizes) & (whole.sizes <= most)
        part = method("Sales ~ .", carseats, min_size=least, max_size=most)
        np.testing.assert_array_equal(part.support, whole.support[kept])


@pytest.mark.parametrize("method", METHODS)
def test_a_term_that_does_not_fit_is_passed_over(method, carseats, ames):
    path = method("Sales ~ ShelveLoc + Price", carseats, min_size=1, max_size=1)
    assert path.table.terms.tolist() == [("Price",)]
    model = method("Sale_Price ~ .", ames, max_size=20).best("bic")
    assert model.size > 12
    assert model.r2 > 0.7
    with pytest.raises(ValueError, match="no model with a size from 1 to 1"):
        method("Sales ~ ShelveLoc", carseats, min_size=1, max_size=1)


@pytest.mark.parametrize("seed", range(10))
def test_swaps_end_where_no_exchange_helps(seed):
    X, y = correlated(8 if seed % 2 else 25, 10, seed)
    plain, swapped = lw.forward(X, y, max_size=6), lw.forward(X, y, max_size=6, swap=True)
    assert (swapped.rss <= plain.rss).all()
    np.testing.assert_array_equal(lw.forward(X, y, max_size=3, swap=True).rss, swapped.rss[:4])
    for held, rss in zip(swapped.support, swapped.rss, strict=True):
        inside = set(np.flatnonzero(held))
        assert rss == pytest.approx(rss_of(X, y, inside))
        for pair in itertools.product(inside, np.flatnonzero(~held)):
            assert rss_of(X, y, inside ^ set(pair)) >= rss * (1 - 1e-9)


def test_swaps_mend_the_forward_path_of_mtcars(mtcars):
    swapped = lw.forward("mpg ~ .", mtcars, swap=True)
    assert swapped.rss[5] == pytest.approx(153.437807)
    assert "swaps" in repr(swapped).splitlines()[0]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(8))
def test_proofs_and_bounds_hold(method, seed):
    X, y = correlated(15, 7, seed)
    if seed % 2:
        X[:, 6] = X[:, 0] + X[:, 1]
    table = method(X, y).table
    least = np.array(
        [
            min(
                rss_of(X, y, c)
                for c in itertools.combinations(range(7), k)
                if not {0, 1, 6} <= set(c) or not seed % 2
            )
            for k in table.index
        ]
    )
    assert (table.rss_bound <= least * (1 + 1e-9)).all()
    np.testing.assert_allclose(table.rss[table.proved], least[table.proved])
    assert table.proved.iloc[[0, -1]].all()
    assert not table.proved.iloc[2:-2].any()


@pytest.mark.parametrize("method", METHODS)
def test_rules_hold_on_the_whole_path(method, mtcars):
    requires = {"cyl": ["vs"], "am": ["gear"], "gear": ["am"]}
    path = method("mpg ~ .", mtcars, include="drat", requires=requires, at_most_one=[["wt", "hp"]])
    for terms in term_sets(path):
        assert "drat" in terms
        assert not {"wt", "hp"} <= terms
        assert "cyl" not in terms or "vs" in terms
        assert ("am" in terms) == ("gear" in terms)
    assert path.sizes[[0, -1]].tolist() == [1, 9]


def test_forward_on_wide_data_matches_refitting():
    X, y = correlated(12, 60)
    path = lw.forward(X, y)
    assert path.sizes.tolist() == list(range(12))
    assert path.rss[-1] == 0
    held = []
    for size in range(1, 11):
        held.append(min(set(range(60)) - set(held), key=lambda j: rss_of(X, y, [*held, j])))
        assert np.flatnonzero(path.support[size]).tolist() == sorted(held)
        assert path.rss[size] == pytest.approx(rss_of(X, y, held), rel=1e-6, abs=0)


def test_threads_do_not_change_a_wide_path():
    X, y = correlated(100, 50_000)
    one, two = (lw.forward(X, y, max_size=5, threads=threads) for threads in (1, 2))
    np.testing.assert_array_equal(one.support, two.support)


def test_backward_refuses_where_the_rows_run_out(mtcars):
    for rows in (8, 11):
        with pytest.raises(ValueError, match=r"too few rows.*forward.*best_subsets"):
            lw.backward("mpg ~ .", mtcars[-rows:])
    assert lw.backward("mpg ~ .", mtcars[-12:]).sizes[-1] == 10


def test_backward_works_with_more_columns_than_rows_if_they_are_redundant():
    X, y = correlated(10, 4)
    np.testing.assert_allclose(lw.backward(np.tile(X, 5), y).rss, lw.backward(X, y).rss)


@pytest.mark.parametrize("method", METHODS)
def test_of_twins_the_first_is_kept(method, mtcars):
    frame = mtcars.assign(copy=mtcars.wt * 1000 + 1, seven=7)
    which = method("mpg ~ seven + copy + wt + cyl + qsec + am", frame).which
    assert which["copy"].iloc[1:].all()
    assert not which[["wt", "seven"]].any(axis=None)


def test_an_exact_fit_beats_its_near_twin():
    X, noise = correlated(40, 5)
    X[:, 0] = X[:, 4] + 1e-9 * noise
    path = lw.forward(X, 2 * X[:, 4])
    assert (path.model(1).terms, path.rss[1]) == (("x4",), 0)


@pytest.mark.parametrize("method", METHODS)
def test_collinear_spectra_keep_their_accuracy(method):
    meats = r_table("modeldata", "meats")
    X, y = meats.filter(like="x_").to_numpy(), meats["fat"].to_numpy()
    path = method(X, y)
    fresh = [rss_of(X, y, np.flatnonzero(held)) for held in path.support]
    np.testing.assert_allclose(path.rss, fresh, rtol=1e-8)


@pytest.mark.parametrize("df", [1, 2, 7, 300])
@pytest.mark.parametrize("spare", [1, 2.5, 30, 1e4, 1e7])
def test_log_p_values(df, spare):
    for f in (1e-3, 0.5, 1, 1.1, 3, 40):
        log_p = lw._core.stepwise.log_p_value(1 + f * df / spare, 1, df, spare)
        if special.fdtrc(df, spare, f) > 1e-290:
            assert log_p == pytest.approx(stats.f.logsf(f, df, spare), rel=1e-5, abs=1e-12)
    # With two degrees of freedom the tail is (rss ratio) ** (spare / 2), however small.
    assert lw._core.stepwise.log_p_value(9, 1, 2, spare) == pytest.approx(-spare * np.log(3))


@pytest.mark.parametrize(("factor_effect", "first"), [(1.0, "f"), (0.6, "x")])
def test_p_values_that_underflow_still_rank(factor_effect, first):
    rng = np.random.default_rng(0)
    x, codes = rng.normal(size=20_000), rng.integers(5, size=20_000)
    frame = {
        "x": x,
        "f": np.array(list("abcde"))[codes],
        "y": x + factor_effect * codes + rng.normal(size=20_000),
    }
    steps = lw.stepwise("y ~ x + f", frame, p_enter=0.05)
    assert (steps.table.p_value == 0).all()
    assert steps.moves[0] == f"+ {first}"
    assert term_sets(lw.forward("y ~ x + f", frame))[1] == {first}
    assert term_sets(lw.backward("y ~ x + f", frame))[1] == {first}


def test_stopping_keeps_the_path_so_far():
    X, y = correlated(300, 20_000)  # whose whole path with swaps takes seconds
    stop = threading.Event()
    with pytest.raises(lw.Interrupted) as caught:
        lw.forward(X, y, swap=True, stop=stop, progress=lambda state: state.done > 1 and stop.set())
    part = caught.value.result
    np.testing.assert_array_equal(part.rss[:2], lw.forward(X, y, max_size=1).rss)
    assert len(part) < 300


def test_swap_must_be_a_boolean(mtcars):
    with pytest.raises(TypeError, match="swap"):
        lw.forward("mpg ~ .", mtcars, swap="no")


def test_the_first_incumbents_are_no_worse_than_either_path():
    X, y = correlated(60, 40)
    with start_job("steps", {}) as job:
        subsets = lw._core.stepwise.improve(prepare(X, y, {}, job).core, job.runtime)
    rss = np.array([rss_of(X, y, subset) for subset in subsets])
    paths = np.minimum(lw.forward(X, y).rss, lw.backward(X, y).rss)
    assert (rss <= paths * (1 + 1e-9)).all()
    assert (rss < paths * 0.999).any()


@pytest.mark.parametrize("distance", np.geomspace(3e-12, 1e-10, 12))
def test_models_agree_with_the_table_at_the_rank_tolerance(distance):
    X, y = correlated(12, 4)
    X[:, 3] = X[:, 0] + 0.1 * X[:, 1] + distance * y
    for path in (lw.forward(X, y), lw.forward(X, y, swap=True), lw.backward(X, y)):
        models = [path.model(size) for size in path.sizes]
        assert [model.size for model in models] == path.sizes.tolist()
        assert [model.rss for model in models] == pytest.approx(path.rss)


def test_a_year_times_a_factor_beside_dependent_columns(ames):
    terms = ["Bldg_Type", "Year_Built", "Garage_Finish", "Garage_Cond", "Lot_Area", "Overall_Cond"]
    formula = f"log(Sale_Price) ~ {' + '.join(terms)} + Overall_Cond:Year_Built"
    path = lw.forward(formula, ames, include=["Garage_Finish", "Garage_Cond"])
    for size, rss in zip(path.sizes, path.rss, strict=True):
        model = path.model(size)
        X = np.column_stack([np.ones(len(ames)), make_design(model.formula, ames, {}).X])
        X, y = X / np.linalg.norm(X, axis=0), np.log(ames["Sale_Price"])
        coef, _, rank, _ = np.linalg.lstsq(X, y, rcond=1e-10)
        assert (size, rss) == pytest.approx((rank - 1, np.sum((y - X @ coef) ** 2)))
