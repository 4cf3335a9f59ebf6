"""Configs and connections: values that are looked up inside a task, and renewed there."""
