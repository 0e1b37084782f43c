"""Operators, sensors, links and the DAG bundle."""
