import sys

import pytest

from bodydouble.backend.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Run the command in an empty folder; give its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["bodydouble", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, "".join(capfd.readouterr())

    return run
