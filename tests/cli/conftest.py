import shlex

import pytest

from sparseauc.cli import main


@pytest.fixture
def sparseauc(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and returns all that it says."""
    monkeypatch.chdir(tmp_path)

    def command(line):
        capsys.readouterr()
        main(shlex.split(line))
        return "".join(capsys.readouterr())

    return command
