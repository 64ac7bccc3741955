"""Greedy selection: the forward and backward paths, and the stepwise procedures."""

from leapwise._stepwise.paths import backward as backward
from leapwise._stepwise.paths import forward as forward
from leapwise._stepwise.procedure import stepwise as stepwise
from leapwise._stepwise.steps import Steps as Steps
