import json
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from rocpr import cli
from rocpr._table import counts

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(params=[3, None], ids=["short-chunks", "one-chunk"])
def chunks(request, monkeypatch):
    """Run a test twice, once with tables cut into chunks of three cells, as large ones are cut."""
    if request.param:
        monkeypatch.setattr(counts, "CHUNK_CELLS", request.param)


@pytest.fixture
def command(capsys):
    """Run a command line in this process. The result has `status`, `out`, `err` and `json()`."""

    def refuse(constant):
        raise AssertionError(f"{constant} is not strict JSON")

    def run(*arguments):
        status = cli.run([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err, json=lambda: json.loads(out, parse_constant=refuse))

    return run
