"""Turns the table classes into a new ledger."""

import inspect

import duckdb
from sqlalchemy.engine import make_url
from sqlalchemy.schema import CreateTable
from sqlmodel import SQLModel

from ledger import tables
from ledger.files import quoted


def create_tables(connection: duckdb.DuckDBPyConnection) -> None:
    dialect = make_url("duckdb://").get_dialect()()
    for _, model in inspect.getmembers(tables, inspect.isclass):
        if issubclass(model, tables.Table) and hasattr(model, "__table__"):
            table = SQLModel.metadata.tables[str(model.__tablename__)]
            for column in table.columns:
                # One missing value from a user's business must not bar every later row from the ledger.
                column.nullable = True
            statements = [
                str(CreateTable(table).compile(dialect=dialect)),
                f"COMMENT ON TABLE {table.name} IS {quoted(' '.join(str(model.__doc__).split()))}",
                *(
                    f'COMMENT ON COLUMN {table.name}."{name}" IS {quoted(str(field.description))}'
                    for name, field in model.model_fields.items()
                ),
            ]
            connection.execute(";".join(statements))
