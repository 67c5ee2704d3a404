"""The measures as scorers and metrics for model libraries. Importing this imports none of those libraries."""

from riskrank.training.for_catboost import catboost
from riskrank.training.for_lightgbm import lightgbm
from riskrank.training.for_sklearn import scorer
from riskrank.training.for_xgboost import xgboost

__all__ = ["catboost", "lightgbm", "scorer", "xgboost"]
