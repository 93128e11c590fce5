"""Workings that lead from the sources to a claim, where chance cannot explain them."""
