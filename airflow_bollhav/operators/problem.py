"""The task that stands for a broken file or model."""

from typing import Any

from airflow.sdk import BaseOperator, Context
from airflow.sdk.exceptions import AirflowFailException

from airflow_bollhav.project.problems import Problem


class ProblemOperator(BaseOperator):
    """Fails with the file, line and cause. The cause is not serialized: it may hold a secret."""

    ui_color = "#f9d9d6"

    def __init__(self, *, problem: Problem, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.problem = problem

    def execute(self, context: Context) -> None:
        raise AirflowFailException(str(self.problem))
