"""Pipelines that `configs/etl_config.yaml` declares: layers of jobs, each compiled to a model."""
