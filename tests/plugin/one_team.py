"""An auth manager with permissions per DAG, which Airflow's simple one lacks."""

from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity
from airflow.api_fastapi.auth.managers.simple.simple_auth_manager import SimpleAuthManager


class OneTeam(SimpleAuthManager):
    """The viewer may read the DAG of the marts, though not its logs, and no other."""

    def is_authorized_dag(self, *, method, user, access_entity=None, details=None):
        foreign = details and details.id not in (None, "page_marts")
        if user.get_name() == "viewer" and (foreign or access_entity is DagAccessEntity.TASK_LOGS):
            return False
        return super().is_authorized_dag(
            method=method, user=user, access_entity=access_entity, details=details
        )
