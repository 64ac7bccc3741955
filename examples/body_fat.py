"""
Where stepwise selection misses
===============================

Body fat from a tape measure. Forward and backward selection change one term at a time, so at some
sizes they miss the best model.
"""

import pandas as pd
from faraway.datasets import fat

import leapwise as lw

men = fat.load()
formula = "brozek ~ . - siri - density - free"  # these three give the response away

searches = {"exact": lw.best_subsets, "forward": lw.forward, "backward": lw.backward}
rss = pd.DataFrame({name: search(formula, men).table["rss"] for name, search in searches.items()})
excess = rss[["forward", "backward"]].sub(rss["exact"], axis="index")
excess.plot.bar(xlabel="size", ylabel="RSS above that of the best model", rot=0)

# %%
# The model that each search ends with, when cross-validation chooses its size:

for search in searches:
    print(f"{search}: {lw.cross_validate(formula, men, search=search).model.formula}")
