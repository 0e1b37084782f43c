"""The jobs and stages that train an MRAC model and score with it."""
