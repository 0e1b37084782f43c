"""Closed itemsets by PaMPa-HD (Apiletti et al. 2015)."""
