"""A search, its validation and the choice of a model: the work behind a report or a command.

`Analysis(X, y, AnalysisSettings(cv=10, criterion="cv")).run()` gives the model. Nothing here reads
a file, prints or draws.
"""

from leapwise._analysis.analysis import Analysis
from leapwise._analysis.assessment import Assessment
from leapwise._analysis.existing import RESULTS, ExistingAnalysis, as_argument
from leapwise._analysis.narrative import choice
from leapwise._analysis.settings import BY_VALIDATION, REPEATS, SEARCHES, SECONDS, AnalysisSettings
