"""A package index on disk whose wheels lend this environment's packages, so nothing is fetched."""

import os
import sysconfig
import zipfile
from importlib import metadata

from packaging.requirements import Requirement

from bodydouble.blender_addon.install.builds import requirements


def write_wheel(index, requirement, files=()):
    name, version = requirement.replace("-", "_").split("==")
    info = f"{name}-{version}.dist-info"
    folder = index / name.replace("_", "-")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        fields = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        wheel.writestr(f"{info}/METADATA", fields)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")
        for file, text in dict(files).items():
            wheel.writestr(file, text)
    (folder / "index.html").write_text(f'<!DOCTYPE html><a href="{path.name}">{path.name}</a>')
    return path


def write_torch(index, build):
    return write_wheel(index, build.torch, {"lent.pth": sysconfig.get_path("purelib")})


def write_others(index):
    for name in {Requirement(each).name for each in requirements()}:
        write_wheel(index, f"{name}=={metadata.version(name)}")


def only_from(index_url):
    """This process's variables, with pip configured to know one index and nothing else."""
    kept = {name: text for name, text in os.environ.items() if not name.startswith("PIP_")}
    own = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": index_url, "PIP_RETRIES": "0"}
    return {**kept, **own, "no_proxy": "127.0.0.1"}
