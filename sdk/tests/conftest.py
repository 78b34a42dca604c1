import os
import uuid

import pytest

SERVERS = [pytest.param(name, marks=pytest.mark.postgres) for name in ("POSTGRES", "POOLER")]


@pytest.fixture(params=["directory", *SERVERS])
def place(request, tmp_path):
    """This is a new workspace, as every host can be told of it. `.ci/postgres` starts the server."""
    if request.param != "directory":
        return f"{os.environ[f'MEMWIT_TEST_{request.param}']}?workspace={uuid.uuid4()}"
    return str(tmp_path / ".memwit")
