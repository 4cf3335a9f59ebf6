"""Where a model's rows go, and how they are written."""

from collections import Counter
from collections.abc import Callable
from dataclasses import field
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import InstanceOf, PlainValidator
from pydantic.dataclasses import dataclass

from airflow_bollhav.core.columns import PostgresColumn, PostgresIndex, sort_columns
from airflow_bollhav.core.cron import CronText
from airflow_bollhav.core.declaration import CHECKED, Declaration, check_name, evolve, suggest
from airflow_bollhav.core.grants import Grants
from airflow_bollhav.core.history import VALIDITY, history_faults
from airflow_bollhav.core.postgres_types import TIME_TYPES
from airflow_bollhav.core.storage_kinds import Database, StorageKind, read_database, storage_kind
from airflow_bollhav.core.write_modes import WriteMode
from airflow_bollhav.errors import DefinitionError

__all__ = ["DEFAULT_SCHEMA", "WEEKLY_APPENDIX", "Database", "Staging", "Target", "WriteMode"]

DEFAULT_SCHEMA = "public"


class _Undeclared(str):
    """A default that can be told from the same text written out."""


WEEKLY_APPENDIX = _Undeclared("%y%V")


@dataclass(frozen=True, config=CHECKED)
class Staging(Declaration):
    """Land a unit's rows in a table of their own before they reach the target."""

    schema: str | None = None
    table_prefix: str | None = None
    keep_after_apply: bool = False
    write_mode: WriteMode = WriteMode.APPEND

    def __post_init__(self) -> None:
        if self.write_mode is WriteMode.HISTORY:
            raise DefinitionError("Staging keeps no history. Set HISTORY on the Target instead.")
        if self.write_mode is WriteMode.RECREATE_PARTITION:
            raise DefinitionError(
                "Staging: a staging table starts empty, so it has no partition to recreate. "
                "Use APPEND or UPSERT_NO_DELETE."
            )


@dataclass(frozen=True, config=CHECKED)
class Target(Declaration):
    """A table or view. With no `columns`, the first result decides them."""

    name: str
    schema: str = ""
    catalog: str | None = None
    database: Annotated[Database | str, PlainValidator(read_database)] = Database.POSTGRES
    columns: list[PostgresColumn] = field(default_factory=list)
    indexes: list[PostgresIndex] = field(default_factory=list)
    write_mode: WriteMode = WriteMode.APPEND
    dsn_env_var: str | None = None
    staging: Staging | None = None
    recreate_table: bool = False
    truncate_table: bool = False
    suffix: str | None = ""
    suffix_appendix: str | None = None
    schema_suffix: str | None = ""
    schema_suffix_appendix: str | None = WEEKLY_APPENDIX
    column_sorting: Callable[[list[str]], list[str]] | None = sort_columns
    extra: dict[str, Any] | None = None
    newest_by: str | None = None
    on_rerun: Literal["append"] | None = None
    partition_by: list[str] = field(default_factory=list)
    """The partition columns, for a target that declares no `columns`."""
    location: str | None = None
    """A lake table's folder or URI, or a database's file."""
    grants: Grants = field(default_factory=dict, kw_only=True)
    """The roles that get each privilege, as in `{"select": ["analysts"]}`."""
    deleted_when: str | None = field(default=None, kw_only=True)
    """A column of booleans, or a SQL condition. A row that meets it deletes its key."""
    ignore_changes: list[str] = field(default_factory=list, kw_only=True)
    """The columns whose changes begin no new version in a history."""
    partitioned: CronText | None = field(default=None, kw_only=True)
    """The period of each of Postgres's own partitions, such as `"@monthly"`."""
    _column_notes: list[PostgresColumn] = field(default_factory=list, repr=False)
    """What a SQL file says of some columns, such as the key, while the result decides the rest."""
    _typed_names: frozenset[str] = field(default=frozenset(), repr=False)
    """The notes whose `data_type` was given."""
    renamed_from: str | None = None
    """Its full name before a rename. The next setup moves the table and its state."""
    _storage: InstanceOf[StorageKind] | None = field(default=None, repr=False)
    """A front end's own kind of storage, in place of the one that `database` names."""
    _built: frozenset[str] = field(default=frozenset(), repr=False)
    """If any, the only models under this schema suffix. The rest are read where `_base` is."""
    _base: Any = field(default=None, repr=False)
    """The `Target` that this one is the twin of, unless that is production's."""
    _named_at: datetime | None = field(default=None, repr=False)
    """The time that the appendixes spell, so that a run keeps its names past midnight."""

    @classmethod
    def _read_keywords(cls, args: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        given = dict(zip(cls.__dataclass_fields__, args, strict=False)) | keywords
        if given.get("location") and not given.get("database"):
            raise DefinitionError(
                f"{cls._subject(args, keywords)} has location={str(given['location'])!r} but no "
                "database, so its rows would go to Postgres. Name the format, as in "
                'database="DELTA", or remove location=.'
            )
        return super()._read_keywords(args, keywords)

    def __post_init__(self) -> None:
        try:
            self._check_storage(self.storage_kind)
        except DefinitionError as error:
            raise DefinitionError(f"{self.declared_name}: {error}") from None
        self.check_names()
        self._check_rename()
        self._check_columns()
        self._check_writing()
        if self.column_sorting:
            by_name = {column.name: column for column in self.columns}
            object.__setattr__(self, "_declared_order", list(by_name))
            ordered = [by_name[name] for name in self.column_sorting(list(by_name))]
            object.__setattr__(self, "columns", ordered)

    @property
    def declared_name(self) -> str:
        """The full name with no suffix: what a `Source` calls this model."""
        return ".".join(filter(None, (self.catalog, self.schema, self.name)))

    @property
    def full_name(self) -> str:
        """The full name with both suffixes: the model's identity in state."""
        schema = self.schema_resolved if self.schema else None
        return ".".join(filter(None, (self.catalog, schema, self.name_resolved)))

    @property
    def name_resolved(self) -> str:
        if not self.suffix:
            return self.name
        return "_".join(filter(None, (self.name, self.suffix, self._stamp(self.suffix_appendix))))

    @property
    def schema_resolved(self) -> str:
        return self.suffixed(self.schema or DEFAULT_SCHEMA)

    def suffixed(self, schema: str) -> str:
        """Any schema's name in this target's environment."""
        if not self.schema_suffix:
            return schema
        stamp = self.schema_stamp
        return f"{schema}_{self.schema_suffix}" + (f"_{stamp}_" if stamp else "")

    @property
    def schema_stamp(self) -> str:
        """What the appendix adds to the schema suffix, such as a year and week."""
        return self._stamp(self.schema_suffix_appendix) if self.schema_suffix else ""

    @property
    def stage(self) -> bool:
        return self.staging is not None

    @property
    def storage_kind(self) -> StorageKind:
        return self._storage or storage_kind(self.database)

    @property
    def partitioned_by(self) -> str | None:
        marked = (column.name for column in self.columns if column.partition_on)
        return next(marked, self.partition_by[0] if self.partition_by else None)

    @property
    def time_column(self) -> str | None:
        """The partition column, unless it is declared with a type that holds no time."""
        name = self.partitioned_by
        declared = next((column for column in self.columns if column.name == name), None)
        return None if declared and declared.data_type not in TIME_TYPES else name

    @property
    def columns_as_declared(self) -> list[PostgresColumn]:
        """`columns` before `column_sorting` was applied."""
        place = {name: index for index, name in enumerate(vars(self).get("_declared_order", ()))}
        return sorted(self.columns, key=lambda column: place.get(column.name, len(place)))

    @property
    def known_columns(self) -> list[PostgresColumn]:
        """Those with anything declared, such as a description. There may be others."""
        return self.columns or self._column_notes

    @property
    def typed_columns(self) -> list[PostgresColumn]:
        """Those whose type is declared. There may be others."""
        return self.columns or [c for c in self._column_notes if c.name in self._typed_names]

    @property
    def primary_key_columns(self) -> list[PostgresColumn]:
        return [column for column in self.known_columns if column.primary_key]

    @property
    def unique_columns(self) -> list[PostgresColumn]:
        return [column for column in self.known_columns if column.unique]

    @property
    def merge_key_columns(self) -> list[PostgresColumn]:
        return self.primary_key_columns or self.unique_columns

    @property
    def added_columns(self) -> tuple[str, ...]:
        """Those that the write mode adds to the table, and fills."""
        return VALIDITY if self.write_mode is WriteMode.HISTORY else ()

    @property
    def keeps_observations(self) -> bool:
        """Whether a second table remembers what each load said."""
        return self.write_mode is WriteMode.HISTORY or bool(self.deleted_when)

    @property
    def before_rename(self) -> "Target | None":
        if self.renamed_from is None:
            return None
        catalog, schema, name = ["", "", *self.renamed_from.strip().split(".")][-3:]
        return evolve(self, name=name, schema=schema, catalog=catalog or None, renamed_from=None)

    def check_names(self) -> None:
        check_name("table", self.name)
        if self.storage_kind.limits_names:
            check_name("table", self.name_resolved)
            check_name("schema", self.schema_resolved)

    def _stamp(self, appendix: str | None) -> str:
        return (self._named_at or datetime.now(UTC)).strftime(appendix) if appendix else ""

    def _check_rename(self) -> None:
        if (former := self.before_rename) is None:
            return
        if former.declared_name != str(self.renamed_from).strip() or not former.name:
            raise self._refusal(
                f"has renamed_from={self.renamed_from!r}. Give the old full name, as in 'raw.old'."
            )
        if former.declared_name == self.declared_name:
            raise self._refusal(
                "has renamed_from with its own name. Give the old one, or remove it."
            )
        former.check_names()

    def _check_storage(self, kind: StorageKind) -> None:
        if self.write_mode not in kind.write_modes:
            raise DefinitionError(
                f"{kind.title} does not take the write mode {self.write_mode}. Use "
                f"{' or '.join(sorted(kind.write_modes))}, or another database."
            )
        if self.deleted_when and not kind.deletes_keys:
            raise DefinitionError(
                f"{kind.title} does not take deleted_when. Remove it, or use another database."
            )
        if self.partitioned and not kind.has_partitions:
            raise DefinitionError(f"{kind.title} does not take partitioned. Remove it.")
        if self.location and not kind.has_location:
            raise DefinitionError(f"{kind.title} has no location. Remove location=.")
        if self.grants and not kind.has_grants:
            raise DefinitionError(f"{kind.title} has no grants. Remove grants=.")

    def _check_columns(self) -> None:
        names = [column.name for column in self.columns]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise self._refusal(f"declares the column {repeated[0]!r} twice. Remove one.")
        marked = [column.name for column in self.columns if column.partition_on]
        partitions = sorted({*marked, *self.partition_by})
        if len(marked) > 1 or (
            len(partitions) > 1 and not self.storage_kind.many_partition_columns
        ):
            raise self._refusal(f"has several partition columns, {partitions}. Keep one.")
        indexed = [name for index in self.indexes for name in index.columns]
        named = [name for name in indexed if name not in self.added_columns] + self.ignore_changes
        for name in (*named, *self.partition_by, *filter(None, [self.newest_by])):
            if names and name not in names:
                raise self._refusal(f"has no column {name!r}. Declare it.{suggest(name, names)}")

    def _check_writing(self) -> None:
        upserts = self.write_mode.merges
        for fault in history_faults(
            self.write_mode,
            self.typed_columns,
            self.merge_key_columns,
            self.newest_by,
            self.deleted_when,
            self.ignore_changes,
        ):
            raise self._refusal(fault)
        if self.recreate_table and self.truncate_table:
            raise self._refusal("has both recreate_table and truncate_table. Keep one.")
        merges = upserts or (self.staging and self.staging.write_mode is WriteMode.UPSERT_NO_DELETE)
        if merges and not self.merge_key_columns:
            raise self._refusal("upserts but has no key. Set primary_key or unique on a column.")
        if self.write_mode is WriteMode.RECREATE_PARTITION and not self.partitioned_by:
            raise self._refusal(
                "is RECREATE_PARTITION but has no partition column. Set partition_on=True on "
                "its time column."
            )
        if self.newest_by and not upserts:
            raise self._refusal("has newest_by but is no upsert. Remove it, or change write_mode.")
        if self.on_rerun and self.write_mode is not WriteMode.APPEND:
            raise self._refusal("has on_rerun but is not APPEND. Remove it, or change write_mode.")

    def _refusal(self, fault: str) -> DefinitionError:
        return DefinitionError(f"{self.declared_name} {fault}")
