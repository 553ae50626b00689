"""The package works when installed as a reader would install it, away from the checkout."""

import hashlib
import io
import runpy
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
import venv
import zipfile

import pytest

from tilebook.core.paths import DOCS, ROOT
from tilebook.site import wheel as site_wheel


def run(*command, cwd, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted changes are tested."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    run("git", "init", "-q", cwd=copy)
    run("git", "add", ".", cwd=copy)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run("git", *author, "-c", "commit.gpgsign=false", "commit", "-qm", "Copy", cwd=copy)
    return copy


@pytest.fixture
def script(tmp_path, monkeypatch):
    """scripts/install.py, in an empty folder and with nothing of this checkout on the path."""
    monkeypatch.chdir(tmp_path)
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "SITE_URL", "REPO_URL"):
        monkeypatch.delenv(name, raising=False)
    return runpy.run_path(str(ROOT / "scripts" / "install.py"))


@pytest.fixture
def environment(script, tmp_path):
    """A virtual environment with no torch. It starts half made, as Debian's Python can leave it."""
    venv.create(".venv", symlinks=True)
    (tmp_path / ".venv/bin/activate").unlink()
    script["make_environment"]()
    assert (tmp_path / ".venv/bin/activate").exists()
    return tmp_path / ".venv" / "bin"


@pytest.fixture
def uv_install(script, tmp_path):
    command = (sys.executable, "-m", "uv", "pip", "install")
    settings = script["uv_environment"](sys.executable)
    return lambda *words: run(*command, *words, cwd=tmp_path, env=settings)


def fetch(url, server):
    deadline = time.monotonic() + 300
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while True:
        try:
            return direct.open(url, timeout=300).read()
        except urllib.error.HTTPError:
            raise
        except OSError:
            assert server.poll() is None, "the server stopped"
            assert time.monotonic() < deadline
            time.sleep(0.2)


def contents(folder):
    files = (p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    return {path.relative_to(folder): hashlib.sha256(path.read_bytes()).digest() for path in files}


def metadata(wheel):
    """The files of a wheel that tell pip what it needs, and which commands it has."""
    with zipfile.ZipFile(wheel) as archive:
        names = [n for n in archive.namelist() if ".dist-info/" in n]
        return {n: archive.read(n) for n in names if not n.endswith(("/WHEEL", "/RECORD"))}


def abridge(docs):
    """Leave a page of each kind. Another test builds all of them, from the same files."""
    kept = ("01_", "C_", "ch00_", "ch01_", "ch13_gemm.", "_harness", "passes.", "gemm.")
    for pattern in ("*.md", "exercises/*.md", "examples/*.py", "notebooks/*", "*/explorers/*"):
        for path in docs.glob(pattern):
            if not path.name.startswith(kept):
                path.unlink()


def test_install_then_serve(repository, environment, uv_install, tmp_path, monkeypatch):
    # The wheel is built from an sdist, as a release would be.
    run(sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, cwd=repository)
    (wheel,) = tmp_path.glob("*.whl")
    alone = ("--no-deps", "--no-build-isolation", "--no-cache", "--target", "from_git")
    uv_install("--python", sys.executable, *alone, f"git+file://{repository}")
    uv_install("--python", environment / "python", "--constraint", ROOT / "constraints.txt", wheel)
    (package,) = environment.parent.glob("lib/*/site-packages/tilebook")
    installed = contents(package)
    assert installed == contents(tmp_path / "from_git" / "tilebook")
    assert contents(repository / "src" / "tilebook").items() <= installed.items()
    shutil.rmtree(repository / "docs" / "recorded" / "nvcc", ignore_errors=True)
    for folder in ("docs", "overrides"):
        assert contents(package / "book" / folder) == contents(repository / folder)
    # A site that is built in a checkout packs the same files.
    assert set(site_wheel.contents(DOCS)) == {f"tilebook/{name}" for name in installed}
    abridge(package / "book" / "docs")
    abridged = contents(package)

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    site, tilebook = f"http://127.0.0.1:{port}", environment / "tilebook"
    monkeypatch.setenv("SITE_URL", site)
    monkeypatch.setenv("REPO_URL", "https://github.com/an/example")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = subprocess.Popen([tilebook, "serve", "--port", str(port)], cwd=tmp_path)
    try:
        chapter = fetch(f"{site}/01_from_python_to_cubin/", server).decode()
        for part in ("HMMA", "<math", "<abbr", 'href="https://github.com/an/example"'):
            assert part in chapter
        assert "could not be included" not in chapter
        assert 'data-md-component="source"' not in chapter  # it would ask GitHub for statistics
        assert b"cell-output" in fetch(f"{site}/notebooks/passes/", server)
        assert b"HMMA" in fetch(f"{site}/explorers/gemm.sm_80.html", server)
        assert '<html lang="zh"' in fetch(f"{site}/zh/01_from_python_to_cubin/", server).decode()
        address = f"{site}/{wheel.name}"
        download = fetch(f"{site}/examples/ch13_gemm.py", server).decode()
        assert "class Example" in download and f"tilebook[kernels] @ {address}" in download
        assert metadata(io.BytesIO(fetch(address, server))) == metadata(wheel)
        # A reader who has only this site installs from it.
        again = ("--force-reinstall", "--no-deps", "--no-compile", "--no-cache-dir")
        run(environment / "pip", "install", *again, f"tilebook @ {address}", cwd=tmp_path)
    finally:
        server.terminate()
        server.wait()
    differing = {name.name for name, _ in contents(package).items() ^ abridged.items()}
    assert differing == {"install.py", "_preflight.py"}  # which now know the address

    assert "--static-only" in run(tilebook, "run", "ch13_gemm", "--help", cwd=tmp_path)
    lacking = subprocess.run([tilebook, "doctor"], cwd=tmp_path, capture_output=True, text=True)
    assert lacking.returncode == 2
    assert "tilelang is not installed\n       run: python -m pip install tilelang" in lacking.stdout
    run(tilebook, "exercises", "mine", cwd=tmp_path)
    assert address in (tmp_path / "mine" / "_preflight.py").read_text()
