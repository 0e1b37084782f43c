"""Scheduled retraining and batch scoring: the models' config, and the tasks of their DAGs."""
