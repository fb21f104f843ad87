from ledger.connection import frugally, new_connection


def test_work_gets_more_memory_only_when_it_needs_it():
    with new_connection() as connection:

        def limit_for(count):
            query = f"SELECT len(list(n)), current_setting('memory_limit') FROM range({count}) AS numbers(n)"
            ((found, limit),) = frugally(connection, lambda: connection.execute(query).fetchall())
            assert found == count
            return limit

        assert limit_for(10) != limit_for(15_000_000)
        assert limit_for(10) == "91.5 MiB"
