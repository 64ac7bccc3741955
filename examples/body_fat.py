"""Body fat from a tape measure: where forward and backward selection miss the best model."""

import pandas as pd
from faraway.datasets import fat

import leapwise as lw

men = fat.load()
formula = "brozek ~ . - siri - density - free"  # these three give the response away

searches = {"exact": lw.best_subsets, "forward": lw.forward, "backward": lw.backward}
print(pd.DataFrame({name: search(formula, men).table["rss"] for name, search in searches.items()}))
for search in searches:
    print(f"{search}: {lw.cross_validate(formula, men, search=search).model.formula}")
