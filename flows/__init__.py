"""Prefect flows. Each puts tasks in order and does nothing else."""
