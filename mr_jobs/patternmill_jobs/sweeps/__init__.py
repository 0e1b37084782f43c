"""Speedup sweeps: a grid of timed runs of a pipeline."""
