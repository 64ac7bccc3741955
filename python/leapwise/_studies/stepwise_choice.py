"""The procedure that picks a model by `stepwise`."""

from dataclasses import dataclass

from leapwise._core.resample import SplitScores
from leapwise._core.stepwise import Procedure, Test
from leapwise._design import Names, as_list
from leapwise._problem import Problem, criterion_for
from leapwise._results import Model
from leapwise._runtime import Job
from leapwise._search import Direction, StepRule, procedure_of, rule_of, size_missed, walk
from leapwise._studies.batch import Batch, BatchSearch
from leapwise._studies.own_choice import BY_ROWS_ALONE, own_scores
from leapwise._studies.settings import StudySettings
from leapwise._studies.training import TrainingSet
from leapwise._support import listed


@dataclass(frozen=True)
class StepwiseChoice:
    """The public `Stepwise` explains the fields. Here the defaults are those of `stepwise`."""

    criterion: str | float | None = None
    direction: Direction | None = None
    start: Names | None = None
    p_enter: float | None = None
    p_remove: float | None = None
    f_enter: float | None = None
    f_remove: float | None = None

    def __post_init__(self) -> None:
        self.step_rule()
        if not isinstance(self.start, str | None):  # a generator could be read only once
            object.__setattr__(self, "start", tuple(as_list("start", self.start)))

    @property
    def inner_folds(self) -> int:
        """For the studies' own use: 0, since steps need no folds within a training set."""
        return 0

    def step_rule(self) -> StepRule:
        """For the studies' own use: the test that each step must pass."""
        return rule_of(
            self.direction or "both",
            self.criterion,
            p_enter=self.p_enter,
            p_remove=self.p_remove,
            f_enter=self.f_enter,
            f_remove=self.f_remove,
        )

    def describe(self, problem: Problem, job: Job, settings: StudySettings) -> str:
        """How the model is chosen, to follow the name of the search."""
        rule = self.step_rule()
        if rule.test is Test.criterion:
            test = criterion_for(self.criterion, problem, job, usual="aic").label
        else:
            ways = [f"{rule.enter:g} to enter"] * (rule.direction != "backward")
            ways += [f"{rule.remove:g} to leave"] * (rule.direction != "forward")
            test = f"{'F' if rule.test is Test.f else 'p-value'} ({', '.join(ways)})"
        start = self.start or ("full" if rule.direction == "backward" else "empty")
        if start in ("empty", "full"):
            start = f"the {start} model"
        else:
            start = listed([str(name) for name in as_list("start", start)], 4)
        way = "in both directions" if rule.direction == "both" else rule.direction
        return f"by {test}, {way} from {start}"

    def choose(self, training: TrainingSet, settings: StudySettings) -> tuple[Model, bool]:
        """The model, and True: there is no exact search that could be left unproved."""
        return self._pick(training.problem, training.job, settings)

    def scores(self, search: BatchSearch, batch: Batch, job: Job) -> list[SplitScores]:
        """What `choose` would pick in each split."""
        return [own_scores(search, batch, job, self._tabulate, self._pick)]

    def _pick(self, problem: Problem, job: Job, settings: StudySettings) -> tuple[Model, bool]:
        model = walk(problem, self.step_rule(), self.start, self.criterion, job).model
        if job.failure is not None:
            raise job.failure
        if model.size > problem.max_size:
            raise size_missed(problem)
        return model, True

    def _tabulate(self, problem: Problem, job: Job) -> Procedure | None:
        criterion = criterion_for(self.criterion, problem, job, usual="aic")
        # By mbic, `walk` also looks ahead along a forward path.
        if criterion.name not in BY_ROWS_ALONE or criterion.name == "mbic":
            return None
        return procedure_of(self.step_rule(), self.start, criterion, problem)
