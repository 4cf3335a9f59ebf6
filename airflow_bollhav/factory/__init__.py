"""DAGs, task groups, schedules and params, from models."""
