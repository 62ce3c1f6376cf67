"""A checkpoint in the published layout whose random weights make a body sway on the spot."""

import json

import numpy as np
import torch

from bodydouble.backend.closd import body, humanml
from bodydouble.rigs import smpl

WIDTH = 8
ARGS = {
    "arch": "trans_dec",
    "context_len": 20,
    "dataset": "humanml",
    "diffusion_steps": 3,
    "emb_policy": "concat",
    "latent_dim": WIDTH,
    "layers": 1,
    "lr": 1e-4,
    "multi_encoder_type": "single",
    "multi_target_cond": True,
    "noise_schedule": "cosine",
    "pred_len": 40,
    "target_joint_names": "DIMP_FINAL",
    "text_encoder_type": "bert",
    "use_ema": True,
}


def tensors(targets=True, seed=0):
    linear = {
        "input_process.poseEmbedding": (263, WIDTH),
        "embed_timestep.time_embed.0": (WIDTH, WIDTH),
        "embed_timestep.time_embed.2": (WIDTH, WIDTH),
        "embed_text": (768, WIDTH),
        "output_process.poseFinal": (WIDTH, 263),
    }
    if targets:
        linear |= {
            "embed_target_cond.mlp.0": (32, WIDTH),
            "embed_target_cond.mlp.2": (WIDTH, WIDTH),
        }
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        parts = {name: torch.nn.Linear(*sizes) for name, sizes in linear.items()}
        parts["seqTransDecoder.layers.0"] = torch.nn.TransformerDecoderLayer(WIDTH, 4, 1024)
    named = {f"{name}.{k}": v for name, part in parts.items() for k, v in part.state_dict().items()}
    return named | {"sequence_pos_encoder.pe": torch.zeros(100, 1, WIDTH)}


def features_of(motion):
    """Of a motion at 20 fps."""
    joints = body.joints_of(motion)
    return humanml.encode(joints, humanml.smoothed_headings(joints))


def write(folder, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    args = ARGS | changes
    (folder / "args.json").write_text(json.dumps(args))
    saved = {
        name: tensors(args["multi_target_cond"], seed)
        for seed, name in enumerate(["model_avg", "model"])
    }
    torch.save(saved, folder / "model000000010.pt")
    np.save(folder / "Mean.npy", features_of(smpl.standing(frames=2))[0].astype(np.float32))
    np.save(folder / "Std.npy", np.full(263, 2e-4, np.float32))
    return folder


def write_encoder(folder):
    """A DistilBERT with one thin layer and a few words."""
    from transformers import DistilBertConfig, DistilBertModel, DistilBertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "stand", "walk", "wave"]
    DistilBertTokenizer(vocab={word: i for i, word in enumerate(words)}).save_pretrained(folder)
    config = DistilBertConfig(vocab_size=len(words), n_layers=1, hidden_dim=8)
    DistilBertModel(config).save_pretrained(folder)
    return folder
