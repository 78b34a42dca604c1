"""Every test that takes `store` runs once for each kind. `.ci/postgres` runs those marked `postgres`."""

import os
import uuid

import pytest

from memwit.stores import DirectoryStore, MemoryStore
from memwit.stores.postgres import PostgresStore


@pytest.fixture
def url():
    return f"{os.environ['MEMWIT_TEST_POSTGRES']}?workspace={uuid.uuid4()}"


@pytest.fixture(params=["directory", "memory", pytest.param("postgres", marks=pytest.mark.postgres)])
def store(request, tmp_path):
    if request.param == "postgres":
        return PostgresStore(request.getfixturevalue("url"))
    return MemoryStore() if request.param == "memory" else DirectoryStore(tmp_path / ".memwit")
