"""Plots. Each draws on the axes that it is given, or on new ones, and returns them."""

from semgp.plots.chances import plot_calibration, plot_lift
from semgp.plots.curves import curve
from semgp.plots.effects import plot_effect
from semgp.plots.errors import plot_predictions, plot_residuals
from semgp.plots.search import plot_front, plot_growth, plot_learning
from semgp.plots.terms import plot_term

__all__ = [
    "curve",
    "plot_calibration",
    "plot_effect",
    "plot_front",
    "plot_growth",
    "plot_learning",
    "plot_lift",
    "plot_predictions",
    "plot_residuals",
    "plot_term",
]
