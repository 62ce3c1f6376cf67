"""Fitting DiP's reader to the wordings of a pack's actions."""

import torch
from torch.nn import functional

from ..dip.reader import Reader
from .pack import Pack

_EPOCHS, _BATCH, _LEAST_STEPS = 60, 256, 40
# A caption with a lower cosine than this to every wording is about something else.
_UNLIKE = 0.55
_OTHERS_SHARE = 0.06
# Each text is mixed with noise and with part of some other text, as an unseen wording would be.
_NOISE, _MOST_DISTRACTION = 0.7, 0.6


def fit_reader(pack: Pack) -> Reader | None:
    """A frozen reader, or None if no action was found in the pack's training clips."""
    training = {index for index, clip in enumerate(pack.clips) if clip.split == "train"}
    used = sorted({meaning for clip, *_, meaning, _ in pack.labels.tolist() if clip in training})
    meanings = [pack.meanings[index] for index in used]
    names = list(dict.fromkeys(meaning.action for meaning in meanings if meaning.action))
    if not names:
        return None
    features = torch.from_numpy(pack.text_features).float()
    worded = {(t, names.index(m.action), m.side + 1) for m in meanings if m.action for t in m.texts}
    texts, actions, sides = torch.tensor(sorted(worded)).T
    captions = features[[text for m in meanings if not m.action for text in m.texts]]
    others = captions[(captions @ features[texts].T).amax(dim=1) < _UNLIKE]

    reader = Reader(len(names), features.shape[1])
    own = functional.normalize(torch.randn(2 * len(names) + 1, features.shape[1]))
    centres = functional.normalize(
        torch.zeros_like(reader.anchors).index_add(0, actions, features[texts])
    )
    reader.anchors.copy_(0.6 * centres + 0.7 * own[: len(names)])
    sided = actions[sides != 1].unique()
    reader.leftward[sided] = 0.6 * own[len(names) + sided] + 0.25 * own[-1]

    chances = actions.bincount()[actions] ** -0.5
    chances = torch.cat(
        [chances / chances.sum(), torch.ones(len(others)) * _OTHERS_SHARE / max(len(others), 1)]
    )
    inputs = torch.cat([features[texts], others])
    actions = functional.pad(actions, (0, len(others)), value=len(names))
    sides = functional.pad(sides, (0, len(others)), value=1)
    steps = max(_EPOCHS * len(inputs) // _BATCH, _LEAST_STEPS)
    optimiser = torch.optim.AdamW(reader.parameters(), weight_decay=0.1)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 0.004 * (1 - step / steps)
        drawn = chances.multinomial(_BATCH, replacement=True)
        distraction = inputs[torch.randint(len(inputs), (_BATCH,))] * torch.rand(_BATCH, 1) ** 2
        noise = functional.normalize(torch.randn_like(distraction))
        seen = inputs[drawn] + _MOST_DISTRACTION * distraction + _NOISE * noise
        action, side = reader.logits(functional.normalize(seen))
        loss = functional.cross_entropy(action, actions[drawn])
        optimiser.zero_grad()
        torch.autograd.backward(loss + functional.cross_entropy(side, sides[drawn]))
        optimiser.step()
    # The network learns against the reader as the weights file will store it.
    return reader.half().float().requires_grad_(False)
