"""The gate as a pipeline: one job compares the models and profiles the data, and its stage decides."""
