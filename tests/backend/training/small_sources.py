"""A few seconds of training data for every model, made without a text encoder or a simulator."""

import numpy as np
from poses import stepping

from bodydouble.backend.physics.policy.observation import NAMES, SERVOS
from bodydouble.backend.script.repertoire import Action, Repertoire
from bodydouble.backend.training.control.rollouts import ROLLOUTS, Rollouts, save_rollouts
from bodydouble.backend.training.corpus.pack import Clip, Pack, save_pack
from bodydouble.backend.training.corpus.performances import captioned

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def write_pack(path, encoder=ENCODER, size=384):
    clips = tuple(Clip(str(s), "train", "shuffle", 1.0, stepping(120, s)) for s in (0.5, 0.9))
    cuts = [captioned(f"{c.name}:0-119", "shuffle", c.motion) for c in clips]
    repertoire = Repertoire((Action("shuffle"),), tuple(each.performance for each in cuts))
    motions, features = tuple(each.motion for each in cuts), np.full((1, size), size**-0.5)
    save_pack(Pack(clips, repertoire, motions, features, encoder), path)
    return path


def write_rollouts(folder):
    rng = np.random.default_rng(0)
    arrays = (rng.normal(0, 0.1, (200, size)) for size in (len(NAMES), 3, len(SERVOS)))
    save_rollouts(Rollouts(*arrays, np.arange(200)[::-1].copy()), folder / ROLLOUTS)
    return folder
