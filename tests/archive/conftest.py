from itertools import count

import pytest

from tests.archive.harness import QUICK, start


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def batch(tmp_path, archive, out, tiny_model):
    """Starts `rsmap batch`. Whatever still runs at the end of the test is killed."""
    commands, numbers = [], count()

    def run(*options, source=archive, output=out, hook=None, log=("--json",)):
        arguments = ["batch", source, "-o", output, "--model", tiny_model, "--device", "cpu", *QUICK, *log, *options]
        commands.append(start(arguments, tmp_path / f"{next(numbers)}.log", hook))
        return commands[-1]

    yield run
    for command in commands:
        command.kill()
