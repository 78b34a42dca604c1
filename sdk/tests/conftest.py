import os
import uuid

import pytest


@pytest.fixture(params=["directory", pytest.param("postgres", marks=pytest.mark.postgres)])
def place(request, tmp_path):
    """This is a new workspace, as every host can be told of it. `.ci/postgres` starts the server."""
    if request.param == "postgres":
        return f"{os.environ['MEMWIT_TEST_POSTGRES']}?workspace={uuid.uuid4()}"
    return str(tmp_path / ".memwit")
