"""Best subset against least squares, stepwise, ridge, the lasso, PCR and PLS on the same splits."""

from faraway.datasets import fat

import leapwise as lw

print(lw.compare("brozek ~ . - siri - density - free", fat.load(), repeats=20))
