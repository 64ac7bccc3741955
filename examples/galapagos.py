"""
Model averaging
===============

Plant species on the Galápagos islands: how sure is each feature of an island's geography? Akaike
weights over all 32 models show that no single model is sure, but one term is.
"""

from faraway.datasets import galapagos

import leapwise as lw

islands = galapagos.load()
features = "log(Area) + log(Elevation) + log(Nearest) + log1p(Scruz) + log(Adjacent)"

by_aicc = lw.average(f"log(Species) ~ {features}", islands, criterion="aicc")
print(by_aicc)
by_aicc.plot("models")

# %%
# The counts themselves vary far more than Poisson's, so their weights come from QAICc. The
# intervals for the species expected on the largest islands allow for the choice of model.

counts = lw.average(
    f"Species ~ {features}", islands, family="poisson", dispersion="estimate", criterion="aicc"
)
print(counts.predict(islands.nlargest(3, "Area"), "confidence").round())

# %%
# Weights trust the linear model. The bootstrap shows what other islands might have chosen.

print(lw.stability(f"log(Species) ~ {features}", islands, bootstrap=True, criterion="aicc"))
