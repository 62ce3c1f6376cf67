"""The package as pip installs it, away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib import metadata
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[1]
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))
FOLDERS = ("backend", "blender_addon", "bridge", "rigs")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check")

# Loaded into the new environment, to list the files that a command really ran.
WITNESS = """
import atexit, pathlib, sys

@atexit.register
def record():
    ours = [m.__file__ for name, m in sys.modules.items() if name.split(".")[0] == "bodydouble"]
    if ours:
        pathlib.Path("ran.txt").write_text("\\n".join(ours), encoding="utf-8")
"""


def call(*command, cwd=None):
    # A git hook's variables would point git at the real checkout.
    env = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PYTHONPATH"))}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def source_files(pattern):
    return [path.relative_to(CHECKOUT) for f in FOLDERS for path in (CHECKOUT / f).rglob(pattern)]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree committed to a repository of its own, so no build touches the checkout."""
    copy = tmp_path_factory.mktemp("source") / "body-double"
    for folder in FOLDERS:
        shutil.copytree(CHECKOUT / folder, copy / folder)
    for path in CHECKOUT.iterdir():
        if path.is_file() and path.name != ".git":
            shutil.copy(path, copy)
    call("git", "init", cwd=copy)
    call("git", "add", "--all", cwd=copy)
    settings = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    call("git", *settings, "commit", "--no-gpg-sign", "--message", "Snapshot", cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built by way of the source distribution, which checks that too."""
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, cwd=repository)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_code_and_the_weights_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    wanted = [Path("__init__.py"), *source_files("*.py"), *source_files("*.safetensors")]
    wanted += source_files("*.csv")
    assert held == {f"bodydouble/{path.as_posix()}" for path in wanted}


def test_the_pins_meet_the_declared_bounds():
    lines = (CHECKOUT / "requirements-dev.txt").read_text(encoding="utf-8")
    pins = {canonicalize_name(n): v for n, v in re.findall(r"^([\w.-]+)==(\S+)", lines, re.M)}
    project = PROJECT["project"]
    declared = chain(project["dependencies"], *project["optional-dependencies"].values())
    for requirement in map(Requirement, declared):
        assert pins[canonicalize_name(requirement.name)] in requirement.specifier


def test_set_up_pins_all_that_the_backend_needs_to_the_versions_that_are_tested():
    lines = (CHECKOUT / "blender_addon/install/pins.txt").read_text(encoding="utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    pinned = {canonicalize_name(p.name): p for p in pins if not p.marker or p.marker.evaluate()}
    project = PROJECT["project"]
    declared = project["dependencies"] + project["optional-dependencies"]["motionmcp"]
    waiting, needed = [*map(Requirement, declared)], set()
    while waiting:
        name = canonicalize_name((wanted := waiting.pop()).name)
        if name in needed or (wanted.marker and not wanted.marker.evaluate({"extra": ""})):
            continue
        if not name.startswith(("cuda-", "nvidia-", "triton")):
            needed.add(name)
            waiting += map(Requirement, metadata.requires(name) or ())
    assert needed - {"torch"} == pinned.keys()
    assert [
        name for name, pin in pinned.items() if metadata.version(name) not in pin.specifier
    ] == []


def test_the_bridge_loads_only_what_blender_has():
    script = """
import sys
before = set(sys.modules)
import bodydouble.bridge.client, bodydouble.bridge.shot_json
print(*{name.split(".")[0] for name in set(sys.modules) - before})
"""
    owners = metadata.packages_distributions()
    loaded = call(sys.executable, "-c", script).split()
    assert {owner for name in loaded for owner in owners.get(name, [])} - {"bodydouble"} == {
        "numpy",
        "pyzmq",
    }


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_generates_a_take(source, wheel, repository, tmp_path):
    home = tmp_path / "env"
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    site, scripts = Path(paths["purelib"]), Path(paths["scripts"])
    # A bare path lends the third-party packages without running the editable install's hook.
    lent = sysconfig.get_path("purelib")
    (site / "lent.pth").write_text(f"{lent}\nimport witness\n", encoding="utf-8")
    (site / "witness.py").write_text(WITNESS, encoding="utf-8")
    wanted = wheel if source == "wheel" else f"git+{repository.as_uri()}"
    call(scripts / "python", "-m", "pip", "install", *OFFLINE, "--ignore-installed", wanted)

    options = ("--seconds", "1", "--physics", "off", "-o", "x.bvh")
    call(scripts / "bodydouble", "generate", "walk forward", *options, cwd=tmp_path)

    take = (tmp_path / "x.bvh").read_text(encoding="utf-8")
    assert "ROOT pelvis" in take
    assert re.search(r"Frames:\s*30\n", take)
    assert len(set(take.splitlines()[-30:])) == 30
    ran = [Path(line) for line in (tmp_path / "ran.txt").read_text(encoding="utf-8").splitlines()]
    assert site / "bodydouble" / "backend" / "takes.py" in ran
    assert all(site in path.parents for path in ran)
