"""`split_inference`: select on one part of the rows, and estimate on the rest."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from leapwise._design import Observed, Options, Weighting
from leapwise._display import Description, Grid
from leapwise._results import (
    CodedRows,
    Model,
    as_part,
    at_limit,
    clustered_summary,
    overdispersion,
    smearing_of,
)
from leapwise._studies.request import StudyRequest
from leapwise._studies.result import StudyResult, largest_rows
from leapwise._studies.sample import Sample
from leapwise._studies.study import open_study
from leapwise._studies.subset_choice import SubsetChoice
from leapwise._studies.training import TrainingSet
from leapwise._support import Floats, Ints, counted, coverage, listed, lists_options
from leapwise._tables import take

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class SplitInference(StudyResult):
    """Estimates from rows that had no part in choosing the terms.

    Attributes
    ----------
    selected : Model
        The model chosen and fitted on the training rows.
    model : Model
        The same terms, fitted on the other rows with no ridge.
    splits : sequence of one (train, test)
        The rows that selected, and those that estimated.

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> lw.split_inference(formula, homes, size=1).table.columns.tolist()
    ['coef', 'std_err', 't', 'p_value', 'lower', 'upper']
    """

    selected: Model
    model: Model
    level: float
    _std_err: Floats
    _df: float

    @property
    def terms(self) -> tuple[str, ...]:
        """The names of the terms chosen."""
        return self.model.terms

    @property
    def table(self) -> "pd.DataFrame":
        """By coefficient: `coef`, `std_err`, `t`, `p_value`, and `lower` and `upper` at `level`.

        With a family, `z` stands for `t` unless there are groups or the dispersion was estimated.
        """
        from scipy.special import stdtr

        table = self.model.coef.to_frame().assign(std_err=self._std_err)
        name = "z" if self._df == np.inf else "t"
        table[name] = table["coef"] / np.where(self._std_err > 0, self._std_err, np.nan)
        table["p_value"] = 2 * stdtr(self._df, -table[name].abs())
        return table.join(self.conf_int())

    def conf_int(self, level: float | None = None) -> "pd.DataFrame":
        """Confidence intervals as columns `lower` and `upper`, by default at the call's `level`."""
        import pandas as pd
        from scipy.special import stdtrit

        tail = (1 - (self.level if level is None else coverage(level))) / 2
        coef, reach = self.model.coef, -stdtrit(self._df, tail) * self._std_err
        return pd.DataFrame({"lower": coef - reach, "upper": coef + reach})

    @property
    def _tunes_ridge(self) -> bool:
        return True  # the notes give the ridge, which the estimates do not have

    def _describe(self) -> Description:
        lines = [
            f"Chosen on {counted(self.selected.n, 'row')}: {listed(self.terms)}.",
            f"The estimates and {100 * self.level:g}% intervals are from the other "
            f"{counted(self.model.n, 'row')} alone, so the selection does not bias them.",
        ]
        if self.selected.problem.ridge:
            lines.append(
                f"The terms were chosen with ridge {self.selected.problem.ridge:g}, and the "
                "estimates are by least squares."
            )
        lines += at_limit(self.problem, self.selected.size)
        if self.model.aliased:
            lines.append(
                f"Those rows give no coefficient for {listed(self.model.aliased, 8)}. Where that "
                "changes what another coefficient estimates, its name says so."
            )
        if self.model.separated:
            lines.append(f"SEPARATED, with no finite estimate: {listed(self.model.separated, 8)}.")
        if self.splits.plan.units.grouped:
            lines.append("The standard errors allow for correlation within groups.")
        else:
            lines += overdispersion(self.model)
        subject = f"Inference after the {self.search} search"
        table = self.table
        clearest = table.iloc[largest_rows(-table["p_value"].to_numpy())]
        caption = f"The {len(clearest)} of {len(table):,} coefficients of least p-value:"
        short = Grid.of_frame(clearest, caption) if len(clearest) < len(table) else None
        grid = replace(Grid.of_frame(table), short=short)
        chosen = f"Chosen on {counted(self.selected.n, 'row')}: {listed(self.terms, 6)}."
        return self._description(subject, [grid], lines, [chosen, *lines[1:]])


@lists_options()
def split_inference(
    X: Any,
    y: Any = None,
    *,
    test: Any = None,
    train: Any = None,
    size: int | None = None,
    criterion: str | float | None = None,
    cv: int | None = None,
    level: float = 0.95,
    search: Any = "exact",
    seed: int = 0,
    groups: Any = None,
    gap: float = 0.0,
    time_limit: float | None = None,
    **options: Unpack[Options],
) -> SplitInference:
    """Choose the terms on the training rows, and give valid intervals from the test rows.

    Parameters
    ----------
    X, y
        A formula and a frame, or predictors and a response.
    test, train : float, int, row positions or a mask
        As in `validate`. By default a random half of the rows estimates.
    size, criterion, cv : optional
        How the model is chosen, as in `BestSubset`: by default by 10 folds of the training rows,
        or by `"mbic"` where the candidate columns are more than half of those rows.
    level : float
        The coverage of the intervals.
    groups : labels or str, optional
        Rows with the same label stay together, and the standard errors are clustered by them.
    search, seed, gap, time_limit, **options
        As in `cross_validate`. A ridge, or a list of them, serves only to choose the terms.

    Returns
    -------
    SplitInference

    Examples
    --------
    >>> import leapwise as lw
    >>> homes = lw.load_example()
    >>> formula = "Sale_Price ~ Gr_Liv_Area + Year_Built + Year_Sold"
    >>> lw.split_inference(formula, homes, criterion="bic").terms
    ('Gr_Liv_Area', 'Year_Built')
    """
    level, plain = coverage(level), SubsetChoice(size, criterion, cv)
    if not isinstance(search, str) or search == "stepwise":
        if size is not None or cv is not None:
            raise ValueError("this search picks its own model, so size and cv do not apply")
    else:
        criterion = None  # `plain` holds it
    request = StudyRequest.of(search, gap, time_limit, options, criterion=criterion, choice=plain)
    settings, choice = request.settings, request.choice or plain
    with open_study(X, y, request.options, settings, seed, groups, None) as study:
        job, plan = study.job, study.reader.single(test, train, 0.5)
        units, (choosing, estimating) = plan.units, plan.split(0)
        sample = study.sample.learnt_from(units.as_given(choosing), job)
        training = TrainingSet(sample, units, choosing, study.reader.seed, 0, settings, job)
        selected, proved = choice.choose(training, settings)
        selected = as_part(selected, replace(sample.problem, ridge=selected.problem.ridge))
        if sample.unabsorbed is not None:  # the estimates need fixed effects of their own
            sample = sample.learnt_from(units.as_given(choosing), job, units.as_given(estimating))
        whole = replace(sample.problem, ridge=0.0) if sample.problem.ridge else sample.problem
        rest = replace(sample, problem=whole).problem_of(estimating, job.runtime)
        model = as_part(Model(rest, selected.term_numbers, selected=False), whole)
        std_err, df = model.summary().table["std_err"].to_numpy(), model.df_resid
        if df > 0 and units.grouped and units.of_row is not None:
            clusters = units.of_row[estimating]
            if df := len(np.unique(clusters)) - 1:
                summary = clustered_summary(model, _coded(model, sample, estimating), clusters)
                std_err = summary.table["std_err"].to_numpy()
        elif df > 0 and rest.likelihood is not None:
            df = rest.likelihood.dispersion_df or np.inf
        if df <= 0:
            raise ValueError(
                f"the test {units.noun}s are too few to estimate the errors of a model of size "
                f"{selected.size}: make test larger, or lower size or max_size"
            )
        for each in (selected, model):
            smearing_of(each)  # now, as a pickled result has no rows
        shared = study.shared_fields(plan, np.arange(1), np.array([not proved]), request.search)
        return job.finish(SplitInference(*shared, selected, model, level, std_err, df))


def _coded(model: Model, sample: Sample, rows: Ints) -> CodedRows:
    """These rows of the study, which the model was fitted on."""
    given = sample.rows
    counts = model.problem.glm_core if model.problem.likelihood else None
    trials, offset = (counts.trials, counts.offset) if counts else (None, None)
    weights, frequencies, trials = Weighting(given.weights, given.frequencies, trials).of_rows(rows)
    seen = Observed(given.y[rows], weights, frequencies, trials, None, None)
    X = np.asarray(given.X[np.ix_(rows, model.solution.columns)], dtype=np.float64)

    def levels() -> Ints:
        assert sample.unabsorbed is not None
        assert sample.unabsorbed.levels is not None
        return sample.unabsorbed.levels.codes[:, rows].astype(np.int64)

    return CodedRows(seen, X, take(offset, rows), levels)
