"""Boolean functions: from a truth table to a small circuit."""

from semgp.logic.circuit import Circuit
from semgp.logic.papers.domains import IntegerTable
from semgp.logic.papers.gsgp import evolve
from semgp.logic.papers.run import Run
from semgp.logic.papers.tdf import tdf_comp
from semgp.logic.synthesis.search import synthesize
from semgp.logic.table import TruthTable

__all__ = ["Circuit", "IntegerTable", "Run", "TruthTable", "evolve", "synthesize", "tdf_comp"]
