import lzma
from pathlib import Path

import pytest

from tests.golden.ledgers import golden
from trials.play import catalog


@pytest.mark.parametrize("world", catalog.built_in_businesses())
def test_a_world_behaves_as_it_did_unless_its_version_is_raised(daybook, world):
    assert golden(world).exists(), f"{world} has a new version. Run `make golden`."
    Path("ledger.duckdb").write_bytes(lzma.decompress(golden(world).read_bytes()))

    done = daybook("verify", ".", "--workers", 0, code=None)

    assert done.code == 0, f"{done.out}{done.err}Raise the version of {world}, and run `make golden`."
