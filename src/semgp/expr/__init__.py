"""Expressions: the operator table, the graph, and what can be done with one."""
