import os
import uuid

import psycopg
import pytest

SERVERS = [pytest.param(name, marks=pytest.mark.postgres) for name in ("POSTGRES", "POOLER")]


@pytest.fixture(scope="session")
def database():
    """The pooler has four sessions for each database, so tests that run at once must not share one."""
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(os.environ["MEMWIT_TEST_POSTGRES"], autocommit=True) as session:
        session.execute(f"create database {name}")
    return name


@pytest.fixture(params=["directory", *SERVERS])
def place(request, tmp_path):
    """A new workspace, as every host can be told of it. `.ci/postgres` starts the server."""
    if request.param == "directory":
        return str(tmp_path / ".memwit")
    server = os.environ[f"MEMWIT_TEST_{request.param}"].rpartition("/")[0]
    return f"{server}/{request.getfixturevalue('database')}?workspace={uuid.uuid4()}"
