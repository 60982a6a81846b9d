"""Tune the size of a formula with GridSearchCV."""

from sklearn.datasets import load_diabetes
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from semgp import SemanticRegressor

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
columns = SelectKBest(f_regression, k=6).set_output(transform="pandas")
pipeline = make_pipeline(columns, SemanticRegressor(effort=0.1, random_state=0))
grid = GridSearchCV(pipeline, {"semanticregressor__max_size": [5, 10, 20]}, cv=3).fit(X, y)
print(grid.best_params_, f"R2 {grid.best_score_:.2f}:", grid.best_estimator_[-1].model_)
