"""Repeatable studies: data sets by methods by settings by runs."""

from semgp.study.design import Study
from semgp.study.running import run_study

__all__ = ["Study", "run_study"]
