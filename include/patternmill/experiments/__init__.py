"""The papers' experiments: speedup sweeps and accuracy studies."""
