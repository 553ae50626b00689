import socket

import pytest

from tilebook import cli


def test_run_lists_the_examples(capsys):
    assert cli.main(["run"]) == 0
    assert "ch13_gemm" in capsys.readouterr().out.split()


def test_run_passes_options_and_the_status_through(capfd):
    assert cli.main(["run", "ch13_gemm.py", "--arch", "sm_1"]) == 2
    assert "invalid choice: 'sm_1'" in capfd.readouterr().err


def test_a_misspelt_example_gets_a_suggestion(capsys):
    assert cli.main(["run", "ch13_gem"]) == 2
    assert "Did you mean ch13_gemm" in capsys.readouterr().err


def test_build_never_empties_a_folder_that_is_not_its_own(tmp_path, capsys):
    (tmp_path / "thesis.tex").write_text("mine")
    assert cli.main(["build", "-o", str(tmp_path)]) == 2
    assert (tmp_path / "thesis.tex").read_text() == "mine"
    assert "not a build of the book" in capsys.readouterr().err


def test_a_port_in_use_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert cli.main(["serve", "--port", str(port)]) == 2
    assert f"cannot listen on 127.0.0.1:{port}" in capsys.readouterr().err


@pytest.mark.parametrize(("example", "doctor"), [(0, 0), (1, 1), (2, 2), (3, 0)])
def test_the_doctor_forgives_only_a_missing_gpu(example, doctor, monkeypatch):
    monkeypatch.setattr(cli.subprocess, "call", lambda command: example)
    assert cli.main(["doctor"]) == doctor
