"""Turns the table classes into a ledger's tables and comments."""

import inspect

import duckdb
from sqlalchemy.engine import make_url
from sqlalchemy.schema import CreateTable
from sqlmodel import SQLModel

from ledger import tables
from ledger.files import quoted


def _models() -> list[type[tables.Table]]:
    classes = (model for _, model in inspect.getmembers(tables, inspect.isclass))
    return [model for model in classes if issubclass(model, tables.Table) and hasattr(model, "__table__")]


def create_tables(connection: duckdb.DuckDBPyConnection) -> None:
    dialect = make_url("duckdb://").get_dialect()()
    for model in _models():
        table = SQLModel.metadata.tables[str(model.__tablename__)]
        for column in table.columns:
            # One missing value from a user's business must not bar every later row from the ledger.
            column.nullable = True
        connection.execute(str(CreateTable(table).compile(dialect=dialect)))
    comment_tables(connection)


def comment_tables(connection: duckdb.DuckDBPyConnection) -> None:
    for model in _models():
        statements = [
            f"COMMENT ON TABLE {model.__tablename__} IS {quoted(' '.join(str(model.__doc__).split()))}",
            *(
                f'COMMENT ON COLUMN {model.__tablename__}."{name}" IS {quoted(str(field.description))}'
                for name, field in model.model_fields.items()
            ),
        ]
        connection.execute(";".join(statements))
