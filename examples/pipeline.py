"""
In a scikit-learn pipeline
==========================

The ten measurements of the diabetes table, with their squares and products, make 65 features. Least
squares on all of them overfits, and the best subset by BIC does not.
"""

import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from leapwise.sklearn import BestSubsetRegressor

X, y = load_diabetes(return_X_y=True, as_frame=True)
products = PolynomialFeatures(include_bias=False)
pipelines = {
    "all features": make_pipeline(products, LinearRegression()),
    "best subset": make_pipeline(products, BestSubsetRegressor(max_size=8)),
}

scores = pd.DataFrame({name: cross_val_score(each, X, y) for name, each in pipelines.items()})
scores.plot.bar(xlabel="fold", ylabel="R² on the held-out rows", rot=0)
print(scores.mean().round(3).to_string())

# %%
# The estimator is a feature selector too.

print(pipelines["best subset"].fit(X, y).get_feature_names_out())
