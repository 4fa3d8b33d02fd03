"""The Evaluation tab: the result against a column of known outliers."""

from gui.views.evaluation.view import EvaluationView

VIEW = EvaluationView
