"""The engine motionmcp, against the SDK's own server on loopback."""

import asyncio
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from fastapi.responses import JSONResponse, RedirectResponse
from key_poses import CROUCH, keyed_shot, posed
from motionmcp import ProtocolError
from served_model import FPS, Stand, serving

from bodydouble.backend.evaluation import measures
from bodydouble.backend.motionmcp import link
from bodydouble.bridge.paths import JointPath
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.bridge.wire import MOTIONMCP_VARIABLE
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

BRIEF = Shot((1, 2), engine="motionmcp", physics="off", beats=(Beat("stand", (1, 2)),))


@pytest.fixture
def served(backend, monkeypatch):
    with serving(stand := Stand(backend)) as (stand.address, stand.app):
        monkeypatch.setenv(MOTIONMCP_VARIABLE, stand.address)
        yield stand


def test_beats_and_targets_go_out_and_come_back_on_any_character(backend, served):
    child = smpl.SKELETON.scaled(0.8)
    start = smpl.standing(child, fps=24).moved((5, 1, 0), np.pi / 2)
    beats = Beat("walk, in words of its own", (1, 70), count=2), Beat("reach", (71, 110))
    targets = Target("pelvis", 70, (6.5, 1.6, None), 120), Target("left_wrist", 100, (6.6, 1.9, 1))
    shot = Shot((1, 110), 24, 0, "motionmcp", "off", beats, targets, (), child, start)
    take = backend.make_take(shot)

    request = served.requests[0]
    assert [each.prompt for each in request.segments] == [beat.text for beat in beats]
    assert request.segments[0].duration_frames == pytest.approx(70 / 24 * FPS + 2, abs=1.5)
    path, hand = request.constraints[2:]
    assert np.allclose(path.positions_xz, np.multiply([0.6, 1.5], 1.1 / 0.8), atol=0.01)
    assert path.heading_radians == pytest.approx([np.radians(30)]) and hand.joint == "LeftHand"
    assert [target.met for target in take.report.targets] == [True, True]
    assert measures.foot_slide(take.motion) < 0.05 and measures.footsteps(take.motion) >= 2
    assert take.report.engine == "motionmcp" and not take.report.understood
    assert [text for text in take.report.warnings if "count" in text] == [*take.report.warnings]


def test_keys_are_sent_and_met(backend, served):
    shot = keyed_shot({1: posed(), 40: CROUCH.moved((0.2, -0.5, 0), 0.4)}, engine="motionmcp")
    take = backend.make_take(shot)
    (request,) = served.requests
    assert request.constraints[-1].root_position == pytest.approx(
        1.1 * shot.keys[1].pose.root[0, [0, 2, 1]] * [1, 1, -1], abs=0.02
    )
    assert all(key.met for key in take.report.keys) and take.report.engine == "motionmcp"


def test_a_path_longer_than_the_server_makes_is_asked_for_in_parts(backend, served):
    served.seconds, path = 3, JointPath("pelvis", (1, 120), ((0, 0, None), (0, -3.2, None)))
    shot = replace(BRIEF, frames=(1, 120), beats=(Beat("walk", (1, 120)),), paths=(path,))
    take = backend.make_take(shot)
    assert len(served.requests) > 1 and all(r.total_frames <= 3 * FPS for r in served.requests)
    assert take.report.paths[0].met and measures.foot_slide(take.motion) < 0.05


def test_nothing_is_sent_until_a_server_is_named(backend, served, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    backend.make_take(replace(BRIEF, engine="auto"))
    with_password = served.address.replace("//", "//me:secret@")
    for address in ("", served.address.removeprefix("http://"), with_password):
        monkeypatch.setenv(MOTIONMCP_VARIABLE, address)
        with pytest.raises(InputError, match="cannot be used" if address else "nothing was sent"):
            backend.make_take(BRIEF)


async def refuse():
    raise ProtocolError("resource_exhausted", "GPU out of memory\x1b[0m")


async def crash():
    raise RuntimeError


def repeated(times):
    def change(result):
        result.rotations = result.rotations.repeat(times, axis=1)
        result.root_translations = result.root_translations.repeat(times, axis=1)
        return result

    return change


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ({"before": refuse}, r"GPU out of memory \[0m"),
        ({"before": crash}, "HTTP 500"),
        ({"before": lambda: asyncio.sleep(60)}, "no answer in 1 seconds|timed out"),
        ({"after": repeated(2)}, r"has \d+ frames, not \d+"),
        ({"after": lambda result: replace(result, rotations=result.rotations * 3)}, "no pose"),
        ({"reply": JSONResponse({"padding": "x" * 2**24})}, "over 16 MiB"),
        ({"reply": JSONResponse({"hello": 1})}, "not MotionMCP's"),
        ({"reply": RedirectResponse("/capabilities", 302)}, "not followed"),
    ],
    ids=["refusal", "crash", "slow", "too long", "no pose", "too large", "other JSON", "redirect"],
)
def test_a_server_at_fault_is_named_with_the_cause(backend, served, monkeypatch, fault, told):
    vars(served).update(fault)
    if "reply" in fault:
        served.app.post("/generate")(lambda: fault["reply"])
        served.app.router.routes.reverse()
    if "no answer" in told:
        monkeypatch.setattr(link, "WAIT_SECONDS", 1)
    with pytest.raises(InputError, match=f"server at {served.address} gave no motion: .*({told})"):
        backend.make_take(BRIEF)


def test_the_option_names_the_server_and_its_model(run, served, monkeypatch):
    monkeypatch.setenv(MOTIONMCP_VARIABLE, "")
    options = "generate", "stand", "--engine", "motionmcp", "-o", "x.bvh"
    status, said = run("--motionmcp", f"{served.address}#large", *options)
    assert status == 2 and "stand-in" in said and not served.requests
