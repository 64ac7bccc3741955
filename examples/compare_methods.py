"""
Best subset against the lasso and others
========================================

Which method predicts body fat best? Least squares, best subset, stepwise, ridge, the lasso, PCR and
PLS are tuned and tested on the same splits.
"""

from faraway.datasets import fat

import leapwise as lw

comparison = lw.compare("brozek ~ . - siri - density - free", fat.load(), repeats=10)
print(comparison)
comparison.plot()
