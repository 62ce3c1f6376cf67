"""Setting up on platforms that the tests never run on: each rule, on its inputs."""

import json
import os
import sys
import venv
from importlib import metadata
from pathlib import Path, PureWindowsPath

import pytest

from bodydouble.blender_addon.install import builds, store, windows
from bodydouble.bridge.process import cause_of_exit

PYTHON = r"C:\Program Files\Blender Foundation\Blender 5.0\5.0\python\bin\python.exe"
RUNTIME = ["VCRUNTIME140.dll", "vcruntime140_1.dll", "msvcp140.dll"]
PROFILE = r"AppData\Roaming\Blender Foundation\Blender\5.0\extensions\.user\user_default\bodydouble"
SNAPSHOT = f"snapshots/{'0' * 40}"
CACHED = [
    f"hub/models--sentence-transformers--all-MiniLM-L6-v2/{SNAPSHOT}/tokenizer_config.json",
    f"hub/models--sentence-transformers--all-MiniLM-L6-v2/blobs/{'0' * 64}.01234567.incomplete",
    f"hub/models--guytevet--CLoSD/{SNAPSHOT}/checkpoints/dip/"
    "DiP_multi-target_10steps_context20_predict40/model000300000.pt",
]


def as_on_windows(monkeypatch, local):
    variables = {"LOCALAPPDATA": str(local)}
    monkeypatch.setattr(store, "_place", lambda folder: store.place_of(folder, "win32", variables))


def test_the_longest_path_fits_under_the_longest_user_name(monkeypatch):
    user = PureWindowsPath("C:/Users", "x" * 20)
    as_on_windows(monkeypatch, user / "AppData/Local")
    environment = PureWindowsPath(store.new_environment(Path(user / PROFILE)).path)
    assert environment.parent == user / "AppData/Local/BodyDouble"
    torch = metadata.distribution("torch")
    files = [line.split(",")[0] for line in torch.read_text("RECORD").splitlines()]
    longest = max((name.replace(torch.version, "2.13.0+cu130") for name in files), key=len)
    spare = 259 - max(len(str(environment / p)) for p in [f"Lib/site-packages/{longest}", *CACHED])
    assert spare >= 0
    assert windows.obstacle(f"{environment}{'x' * spare}", PYTHON, RUNTIME, False) is None
    assert "260 characters" in windows.obstacle(f"{environment}x{'x' * spare}", PYTHON, RUNTIME, 0)
    assert windows.obstacle(str(user / PROFILE), PYTHON, RUNTIME, True) is None


def test_the_stores_blender_and_a_missing_runtime_are_named():
    shop = r"C:\Program Files\WindowsApps\BlenderFoundation.Blender_5.0\python\bin\python.exe"
    assert "Microsoft Store" in windows.obstacle(r"C:\a", shop, RUNTIME, True)
    assert "msvcp140.dll is missing" in windows.obstacle(r"C:\a", PYTHON, RUNTIME[:2], True)


def set_up(folder):
    environment = store.new_environment(folder)
    venv.create(environment.path, symlinks=os.name != "nt")
    store.write_record(folder, environment, "CPU")
    store.sweep(folder)
    return environment


def test_each_blender_removes_its_own_environments_from_the_shared_folder(tmp_path, monkeypatch):
    as_on_windows(monkeypatch, tmp_path / "local")
    one, other, shared = tmp_path / "4.5", tmp_path / "5.0", tmp_path / "local/BodyDouble"
    set_up(one)
    kept = [set_up(one), set_up(other)]
    assert {*shared.iterdir()} == {each.path for each in kept}
    assert store.read_record(one) == store.Installed(kept[0], "CPU", True)
    for folder, left in ((one, [kept[1].path]), (other, [])):
        store.drop_record(folder)
        store.sweep(folder)
        assert [*shared.glob("*")] == left
    assert not shared.exists()


def test_an_install_of_release_0_1_is_out_of_date_and_kept_until_replaced(tmp_path, monkeypatch):
    as_on_windows(monkeypatch, tmp_path / "local")
    venv.create(old := tmp_path / "env-0a1b2c", symlinks=os.name != "nt")
    packages = (
        "huggingface_hub>=2.4,<3 matplotlib>=3.9,<4 mujoco-core>=4.2,<4.3 numpy>=1.26,<3 "
        "pyzmq>=26.4,<28 rich>=14,<16 safetensors>=0.8,<1 scipy>=1.13,<2 threadpoolctl>=3.5,<4 "
        "transformers>=5.27,<6 typer>=0.29,<1"
    )
    needs = ["Python {}.{}".format(*sys.version_info), *packages.split()]
    record = {"environment": old.name, "label": "CPU", "needs": needs}
    (tmp_path / "installed.json").write_text(json.dumps(record))
    store.sweep(tmp_path)
    assert store.read_record(tmp_path) == store.Installed(store.Environment(old), "CPU", False)
    set_up(tmp_path)
    assert not old.exists()


def test_an_environments_python_is_read_from_its_settings():
    text = "include-system-site-packages = false\r\nhome = D:\\a=b\\Blender 5.0\\bin\r\n"
    assert (store.home_of(text), store.home_of("")) == (r"D:\a=b\Blender 5.0\bin", "")


@pytest.mark.parametrize(
    ("platform", "count", "why"),
    [
        (("darwin", "arm64", "13.6.1"), 0, "needs macOS 14 or later, and this is 13.6.1"),
        (("darwin", "arm64", "14.0"), 1, ""),
        (("darwin", "arm64", "26.1"), 1, ""),
        (("darwin", "x86_64", "13.6"), 0, "no build for this machine"),
        (("win32", "AMD64", ""), 2, ""),
    ],
)
def test_only_builds_that_exist_are_offered(platform, count, why):
    offered, reason = builds.builds_for(*platform)
    assert (len(offered), bool(reason), why in reason) == (count, not count, True)


def test_a_crash_on_windows_is_named():
    assert cause_of_exit(3221225477) == "it crashed with an access violation (0xC0000005)"
    assert "0xC0000094" in cause_of_exit(0xC0000094) and cause_of_exit(7) == "exit status 7"
