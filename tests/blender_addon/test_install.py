"""Setting the backend up from its buttons, with real pip on an index of tiny wheels."""

import contextlib
import os
import shutil
import subprocess
import sys
import threading
import time
import venv
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import bpy
import pip
import pytest
from tiny_wheels import only_from, write_others, write_torch, write_wheel

from bodydouble.blender_addon import preferences
from bodydouble.blender_addon.install import (
    builds,
    drawing,
    link,
    operators,
    settings,
    steps,
    store,
)
from bodydouble.blender_addon.install.link import state
from bodydouble.bridge import process
from bodydouble.bridge.address import Address
from bodydouble.bridge.shot import Beat, Shot
from bodydouble.bridge.take import Take
from bodydouble.rigs.errors import InputError

pytestmark = pytest.mark.skipif(not builds.BUILDS, reason="PyTorch has no build for this platform")
BUTTONS = bpy.ops.bodydouble

io_events = None
sys.addaudithook(
    lambda event, _: (
        io_events is not None
        and threading.current_thread() is threading.main_thread()
        and event.startswith(("open", "os.", "socket.", "subprocess.", "import"))
        and io_events.append(event)
    )
)


def quick_environment(installer):
    """Installing pip takes most of a set-up's time. The test of the zip does that for real."""
    venv.create(installer._environment.path, symlinks=True)
    (installer._environment.packages / "pip").symlink_to(Path(pip.__file__).parent)


@pytest.fixture
def index(tmp_path):
    write_others(tmp_path / "index")
    return tmp_path / "index"


@pytest.fixture
def build(tmp_path, monkeypatch):
    """This platform's first build, with a folder in place of PyTorch's index."""
    build = replace(builds.BUILDS[0], index=(tmp_path / "pytorch").as_uri(), download=2e8, disk=0)
    monkeypatch.setattr(operators, "BUILDS", (build,))
    return build


@pytest.fixture(autouse=True)
def home(index, build, faulty_launcher, tmp_path, monkeypatch):
    """The add-on's folder, in a Blender that may go online and has no PyTorch of its own."""
    home = tmp_path / "用户 folder"
    monkeypatch.setattr(bpy.utils, "user_resource", lambda *_, **__: str(home))
    monkeypatch.setattr(bpy.context.preferences.system, "use_online_access", True)
    monkeypatch.setattr(link, "find_spec", lambda name: None)
    monkeypatch.setattr(steps._Installer, "_create", quick_environment)
    monkeypatch.setattr(process, "LAUNCHER", faulty_launcher)
    monkeypatch.setattr(os, "environ", only_from(index.as_uri()))
    for name in (settings.PYTHON_VARIABLE, "HF_HOME", "HF_HUB_CACHE", "LOCALAPPDATA"):
        os.environ.pop(name, None)
    preferences.register()
    yield home
    preferences.unregister()


@pytest.fixture
def earlier(home):
    """A set-up from before."""
    environment = store.new_environment(home)
    venv.create(environment.path, symlinks=True)
    store.write_record(home, environment, "CPU")
    link.refresh()
    return environment


def wait(condition=lambda: not link.tick()):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def set_up():
    BUTTONS.set_up_backend()
    wait()
    return state.ended


def take():
    client, events = link.connect(), []
    client.submit(Shot((1, 4), beats=(Beat("walk", (1, 4)),)))
    wait(lambda: events.extend(client.poll()) or not client.busy)
    return events[-1]


def environments(home):
    return [path for path in home.iterdir() if path.is_dir()]


class Layout:
    """Checks each call against Blender's own definitions, and gathers the text."""

    def __init__(self, texts):
        self.texts = texts

    def __getattr__(self, function):
        parameters = bpy.types.UILayout.bl_rna.functions[function].parameters

        def call(*arguments, **options):
            assert set(options) <= set(parameters.keys())
            assert "icon" not in options or options["icon"] in parameters["icon"].enum_items
            if function == "operator":
                group, name = arguments[0].split(".")
                self.texts.append(getattr(getattr(bpy.ops, group), name).get_rna_type().name)
            self.texts.append(options.get("text", ""))
            return Layout(self.texts)

        return call


def shown():
    """The sidebar's status and the preferences, once it is known that drawing did no I/O."""
    global io_events
    texts, io_events = [], []
    context = SimpleNamespace(
        preferences=bpy.context.preferences, region=SimpleNamespace(width=2000)
    )
    drawing.draw_status(Layout(texts), context)
    drawing.draw_preferences(SimpleNamespace(**settings._DEFAULTS), Layout(texts), context)
    events, io_events = io_events, None
    assert events == []
    return " ".join(texts)


def test_one_button_sets_up_a_backend_and_another_removes_it(home, build, earlier, tmp_path):
    write_torch(tmp_path / "pytorch", build)
    page = tmp_path / "index/numpy/index.html"
    tested = page.read_text()
    write_wheel(tmp_path / "index", "numpy==2.99")
    page.write_text(tested + page.read_text())
    assert "made a test take on cpu" in set_up().outcome
    (numpy,) = state.installed.environment.packages.glob("numpy-*")
    assert numpy.name == f"numpy-{metadata.version('numpy')}.dist-info"
    assert environments(home) == [state.installed.environment.path] != [earlier.path]
    assert not list(home.rglob("*.whl"))
    assert "Backend is idle" in shown() and "Successfully installed" in operators.read_log()

    assert isinstance(take(), Take)
    backend = state.process
    assert home in Path(state.choice.python).parents
    assert home in Path(backend._environment["HF_HUB_CACHE"]).parents
    wait()
    assert "Backend on the CPU" in shown() and "is serving" in operators.read_log()

    BUTTONS.remove_backend()
    wait()
    assert not backend.running and environments(home) == []
    assert "No backend yet" in shown() and "to download" in shown()
    with pytest.raises(InputError, match="No backend is set up"):
        link.connect()


def test_nothing_starts_without_consent_to_go_online(home):
    bpy.context.preferences.system.use_online_access = False
    with pytest.raises(RuntimeError, match="Allow Online Access"):
        BUTTONS.set_up_backend()
    assert state.task is None and not home.exists()


def test_a_failed_download_says_why_and_keeps_the_earlier_backend(home, index, build, earlier):
    write_torch(index, build)
    shutil.rmtree(index / "scipy")
    assert set_up().failed
    assert "Downloading packages failed" in shown() and "cannot get scipy==" in shown()
    assert environments(home) == [earlier.path]
    assert link.backend_choice().python == str(earlier.python)
    # pip's own index had the build, so PyTorch's was not asked.
    assert build.index not in operators.read_log()


def test_packages_that_cannot_make_a_take_are_no_backend(home, index, build):
    write_torch(index, build)
    os.environ["EVERY_PROMPT"] = "exit"
    assert "The test take failed" in set_up().outcome and "exit status 7" in shown()
    assert state.installed is None and environments(home) == []


def test_choosing_the_cpu_keeps_the_test_take_off_the_graphics_card(build, monkeypatch):
    monkeypatch.setattr(steps._Installer, "install", lambda *_: None)
    monkeypatch.setattr(store.Environment, "python", Path(sys.executable))
    monkeypatch.setitem(settings._DEFAULTS, "device", "cpu")
    assert not set_up().failed
    assert "options: None cpu" in operators.read_log() and "cards: -1" in operators.read_log()


@pytest.mark.parametrize("crashes", [False, True])
def test_a_card_that_does_not_work_keeps_the_download_and_is_explained(
    home, build, faulty_launcher, monkeypatch, tmp_path, crashes
):
    (launcher := tmp_path / "launcher.py").write_text(
        "import json, runpy, sys\n"
        "if json.loads(sys.argv[1])['device'] == 'auto':\n"
        f"    print({process.WHY_THE_CPU!r} + 'It has no kernel image.')\n"
        f"    if {crashes}: sys.exit(1)\n"
        f"runpy.run_path({str(faulty_launcher)!r}, run_name='__main__')\n",
        encoding="utf-8",
    )
    monkeypatch.setattr(process, "LAUNCHER", launcher)
    monkeypatch.setattr(steps._Installer, "install", lambda self, _: quick_environment(self))
    monkeypatch.setattr(store.Environment, "python", Path(sys.executable))
    link.begin(steps.set_up, build, "auto", None)
    wait()
    assert not state.ended.failed and environments(home) == [state.installed.environment.path]
    assert "runs on the CPU" in state.ended.outcome and "no kernel image" in state.ended.outcome
    assert link.backend_choice().device == ("cpu" if crashes else "auto")


def test_a_full_disk_is_refused_before_any_download(home, build, monkeypatch):
    monkeypatch.setattr(operators, "BUILDS", (replace(build, disk=1e15),))
    assert "is free" in set_up().outcome
    assert "pip" not in operators.read_log().replace(str(home), "")


def test_what_windows_lacks_is_refused_before_any_download(home, monkeypatch):
    monkeypatch.setattr(steps.windows, "obstacle_here", lambda _: "Something is missing.")
    assert set_up().failed and "Something is missing." in shown()
    assert operators.read_log().strip() == "Something is missing."


def test_cancel_ends_a_stalled_download_and_leaves_nothing(home, index, build):
    wheel, dropped = write_torch(index, build), threading.Event()

    class Stalling(BaseHTTPRequestHandler):
        def do_GET(self):
            is_wheel = self.path.endswith(".whl")
            body = bytes(20_000_000) if is_wheel else wheel.with_name("index.html").read_bytes()
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body) * (1 + is_wheel)))
            self.end_headers()
            self.wfile.write(body)
            if is_wheel:
                with contextlib.suppress(ConnectionResetError):
                    self.rfile.read(1)
                dropped.set()

    with ThreadingHTTPServer(("127.0.0.1", 0), Stalling) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ["PIP_INDEX_URL"] = f"http://127.0.0.1:{server.server_port}"
        BUTTONS.set_up_backend()
        wait(lambda: state.task.progress > 0.08 or state.task.done)
        assert "MB of about 200 MB" in shown() and "Cancel" in shown()
        with pytest.raises(InputError, match="being set up"):
            link.connect()
        BUTTONS.cancel_set_up()
        wait()
        assert dropped.wait(60)
        server.shutdown()
    assert "Cancelled" in shown() and not state.ended.failed
    assert environments(home) == []


def test_what_a_crash_left_is_no_backend_and_can_be_removed(home):
    venv.create(store.new_environment(home).path, symlinks=True)
    with pytest.raises(InputError, match="No backend is set up"):
        link.connect()
    assert "Remove Old Files" in shown()
    BUTTONS.remove_backend()
    wait()
    assert environments(home) == []


@pytest.mark.parametrize("change", ["new add-on", "moved Blender", "moved on Windows"])
def test_a_backend_that_no_longer_fits_asks_to_be_set_up_again(earlier, monkeypatch, change):
    if change == "new add-on":
        monkeypatch.setattr(store, "requirements", lambda: ["another-package"])
    elif change == "moved Blender":
        earlier.python.unlink()
    else:
        (earlier.path / "pyvenv.cfg").write_text(f"home = {earlier.path / 'gone'}\n")
    with pytest.raises(InputError, match="out of date"):
        link.connect()
    assert "out of date" in shown() and "Set Up Backend" in shown()


def test_a_backend_that_dies_at_start_is_shown_with_its_log(earlier):
    BUTTONS.check_backend()
    wait()
    assert "Backend stopped" in shown() and "No module named" in operators.read_log()
    assert "Set Up Backend" in preferences.with_advice(take().message)


def test_a_pasted_string_names_another_machine_and_stays_out_of_the_blend(
    home, faulty_launcher, monkeypatch, tmp_path
):
    monkeypatch.setitem(settings._DEFAULTS, "location", "remote")
    with pytest.raises(InputError, match="No backend is paired"):
        link.connect()
    with pytest.raises(RuntimeError, match="not a whole pairing string"):
        BUTTONS.pair_backend(text="walk forward")

    command = [sys.executable, faulty_launcher, '{"model": null, "host": "127.0.0.1"}']
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        text = [server.stdout.readline() for _ in range(3)][-1]
        BUTTONS.pair_backend(text=text)
        assert isinstance(take(), Take) and state.process is None
        BUTTONS.check_backend()
        wait()
        assert "127.0.0.1: Ready on cpu" in shown()
    BUTTONS.check_backend()
    wait()
    assert "No backend is on port" in shown()

    token = Address.from_pairing(text).token
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"), compress=False)
    assert token.encode() not in (tmp_path / "shot.blend").read_bytes()
    assert token not in shown() + operators.read_log()
    (file,) = home.iterdir()
    assert file.stat().st_mode & 0o777 == 0o600

    bpy.context.preferences.system.use_online_access = False
    with pytest.raises(InputError, match="Allow Online Access"):
        link.connect()
    BUTTONS.forget_backend()
    assert not file.exists() and "No backend is paired" in shown()
