"""The result of a stepwise procedure."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leapwise import _plots
from leapwise._core.stepwise import Ending, Step, Test, Walk
from leapwise._display import Description, Displayed, Grid, number
from leapwise._problem import Criterion, Problem, needs_spare_rows, residual_df, rss_unit
from leapwise._results import (
    LEAK,
    Model,
    Pointing,
    Summary,
    about_data,
    loss_label,
    loss_name,
    overdispersion,
    require_no_family,
    rows_used,
    tests_of,
    to_model,
)
from leapwise._search.stepwise.arguments import StepRule
from leapwise._support import Floats, Frozen, Ints, advice, counted, listed, read_only

if TYPE_CHECKING:
    import pandas as pd

_FOR_WANT_OF_A_STEP = (Ending.no_move, Ending.threshold)
_ENDINGS = {
    Ending.exact: "the fit is exact",
    Ending.saturated: "the rows ran out: the next step would give a saturated fit",
    Ending.size_limit: advice("the next step would pass {min_size} or {max_size}"),
    Ending.cycle: "the steps came back to an earlier model",
    Ending.stopped: "it was interrupted",
}


@dataclass(frozen=True, eq=False, repr=False)
class Steps(Frozen, Pointing, Displayed):
    """The steps that `stepwise` took, and the model that they led to.

    Examples
    --------
    >>> import leapwise as lw
    >>> steps = lw.stepwise("Sale_Price ~ .", lw.load_example(), max_size=2)
    >>> steps.model.terms, steps.ending
    (('Gr_Liv_Area', 'Year_Built'), 'size_limit')
    """

    problem: Problem
    rule: StepRule
    criterion: Criterion
    _walk: Walk

    @cached_property
    def _path(self) -> list[Step]:
        """The first moves nothing, and describes the start. Each RSS is scaled."""
        return self._walk.steps

    def __len__(self) -> int:
        return len(self._path) - 1

    @cached_property
    def model(self) -> Model:
        """The final model."""
        return Model(self.problem, tuple(self._walk.end), selected=True)

    @cached_property
    def start(self) -> Model:
        """The model before the first step."""
        return Model(self.problem, tuple(self._walk.start), selected=False)

    @property
    def table(self) -> "pd.DataFrame":
        """One row a step.

        `step` counts from 1, `action` is `"add"` or `"drop"`, and `df` is the size that `term`
        brings or takes. `f` and `p_value` test it against the larger of the two models. `rss` and
        the criterion are those after the step. With a family, `deviance` and the likelihood ratio
        `lr` stand for `rss` and `f`.
        """
        import pandas as pd

        return pd.DataFrame(self._columns(), copy=True)

    @property
    def moves(self) -> tuple[str, ...]:
        """The steps as R prints them, such as `"+ wt"` and `"- hp"`."""
        return tuple(f"{'+' if s.adds else '-'} {self._name(s)}" for s in self._path[1:])

    @cached_property
    def sizes(self) -> Ints:
        """The size of the start, and then after each step."""
        return read_only(np.array([step.size for step in self._path], dtype=np.int64))

    @cached_property
    def rss(self) -> Floats:
        """The RSS of the start, and then after each step."""
        require_no_family(self.problem, "sums of squares")
        return self._losses

    @cached_property
    def deviance(self) -> Floats:
        """The deviance of the start, and then after each step; for least squares, `rss`."""
        likelihood = self.problem.likelihood
        return self._losses if likelihood is None else read_only(likelihood.shown(self._losses))

    @cached_property
    def _losses(self) -> Floats:
        unit = rss_unit(self.problem)
        return read_only(np.array([step.rss * unit for step in self._path]))

    @property
    def dropped(self) -> dict[str, int]:
        """With `missing="drop"`, how many rows each column cost."""
        return dict(self.problem.dropped)

    @property
    def ending(self) -> str:
        """`stopped_because` as one word.

        It is `"threshold"`, `"no_move"`, `"exact"`, `"saturated"`, `"size_limit"`, `"cycle"` or
        `"stopped"`.
        """
        return self._walk.ending.name

    @property
    def stopped_because(self) -> str:
        """Why there was no further step, in words."""
        ending = self._walk.ending
        if ending is Ending.size_limit and self.criterion.narrowed() is not self.problem:
            return advice(
                "the next step would pass {min_size} or the largest size that the rows support"
            )
        is_full = len(self._walk.end) == self.problem.terms.max_terms
        if is_full and self.rule.direction != "backward" and ending in _FOR_WANT_OF_A_STEP:
            full = advice("the model has as many terms as {max_terms} allows")
            return full + ", and none should leave" * (ending is Ending.threshold)
        if ending is Ending.no_move:
            move = {"forward": "enter", "backward": "leave"}.get(self.rule.direction, "move")
            return f"no term is left that could {move}"
        if ending is not Ending.threshold:
            return _ENDINGS[ending]
        if self.rule.test is Test.criterion:
            return f"no step improves {self.criterion.label}"
        return f"no term has {' or '.join(self._thresholds())}"

    def predict(self, new: Any, *arguments: Any, **keywords: Any) -> Any:
        """The predictions of the final model.

        Parameters
        ----------
        new, *arguments, **keywords
            As in `Model.predict`.

        Returns
        -------
        numpy.ndarray or pandas.DataFrame
        """
        return self.model.predict(new, *arguments, **keywords)

    def summary(self, *rows: Any, **keywords: Any) -> Summary:
        """The summary of the final model.

        Parameters
        ----------
        *rows, **keywords
            As in `Model.summary`.

        Returns
        -------
        Summary
        """
        return self.model.summary(*rows, **keywords)

    def plot(self, *, ax: Any = None) -> Any:
        """Plot the criterion after each step, or the RSS where tests chose the steps.

        Parameters
        ----------
        ax : matplotlib Axes, optional

        Returns
        -------
        matplotlib Axes
        """
        moves = ["start", *self.moves]
        if self.rule.test is Test.criterion:
            return _plots.steps(moves, self._values(), self.criterion.definition.label, ax)
        return _plots.steps(moves, self.deviance, loss_label(self.problem), ax)

    def _pointer(self, name: str) -> str | None:
        if name in ("anova", "history", "steps"):
            return "use .table"
        return "use .model" if name in ("best", "best_model") else to_model(name, ".model")

    def _name(self, step: Step) -> str:
        return " + ".join(self.problem.terms.names[term] for term in step.terms)

    def _values(self) -> Floats:
        return self.criterion.value(self.sizes, self._losses)

    def _columns(self) -> dict[str, Any]:
        sizes, rss, steps = self.sizes, self.deviance, self._path[1:]
        df = np.abs(np.diff(sizes))
        spare = residual_df(self.problem, np.maximum(sizes[:-1], sizes[1:]))
        tests = tests_of(
            self.problem, np.abs(np.diff(rss)), df, np.minimum(rss[:-1], rss[1:]), spare
        )
        return {
            "step": np.arange(1, len(sizes)),
            "action": ["add" if step.adds else "drop" for step in steps],
            "term": [self._name(step) for step in steps],
            "df": df,
            loss_name(self.problem): rss[1:],
            **tests,
            self.criterion.name: self._values()[1:],
        }

    def _thresholds(self) -> list[str]:
        direction, test, enter, remove = self.rule
        to_enter, to_leave = ("p <", "p >") if test is Test.p_value else ("F >", "F <")
        entering = [f"{to_enter} {enter:g} to enter"] * (direction != "backward")
        return entering + [f"{to_leave} {remove:g} to leave"] * (direction != "forward")

    def _describe(self) -> Description:
        problem, rule, size = self.problem, self.rule, int(self.sizes[-1])
        by = (
            self.criterion.label
            if rule.test is Test.criterion
            else " and ".join(self._thresholds())
        )
        way = "in both directions" if rule.direction == "both" else rule.direction
        candidates = counted(len(problem.terms.names), "candidate term")
        start = (
            f"Start: {listed(self.start.terms, 12)}; {loss_name(problem)} "
            f"{number(self.deviance[0])}, {self.criterion.name} {number(self._values()[0])}."
        )
        remarks = [
            "Stopped because " + self.stopped_because + ".",
            f"Final model, of size {size}: {listed(self.model.terms)}.",
        ]
        remarks += overdispersion(self.model)
        spare = float(residual_df(problem, size))
        if problem.likelihood and self.model.separated:
            remarks.append(f"SEPARATED, with no finite estimate: {listed(self.model.separated)}.")
        elif self._losses[-1] == 0:
            remarks.append(f"It fits exactly, {LEAK}.")
        elif size > spare and needs_spare_rows(problem) and self.criterion.name != "mbic":
            remarks.append(
                f"It has more slopes than residual degrees of freedom ({spare:g}), where tests and "
                "criteria fail. Step by the criterion 'mbic', which allows for that."
            )
        if len(self):
            remarks.append("The p-values take no account of the selection, so they are too small.")
        return Description(
            f"Stepwise selection for {problem.coding.response}, {way}, by {by}",
            [Grid.of(self._columns())] if len(self) else [],
            remarks,
            [f"{rows_used(problem)}; {candidates}.", *about_data(problem), start],
            abridged=True,
        )
