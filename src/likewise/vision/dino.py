"""DINOv2 ViT-S/14 (Oquab et al. 2023) in NumPy: what each part of a picture is of."""

from collections.abc import Collection, Mapping
from functools import partial

import cv2
import numpy as np

from likewise.arrays import Floats
from likewise.runtime.job import Job

PATCH = 14
_WIDTH, _HEADS, _TRAINED_SIDE = 384, 6, 37
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_CHUNK = 256  # tokens at a time, which keeps the attention scores in cache

Weights = Mapping[str, Floats]


def hidden_states(
    weights: Weights, picture: Floats, layers: Collection[int], job: Job
) -> list[Floats]:
    """(rows, columns, 384) after each of `layers`, counted from 1. Sides are multiples of 14."""
    rows, columns = picture.shape[0] // PATCH, picture.shape[1] // PATCH
    tokens = _embed(weights, (picture - _MEAN) / _DEVIATION, rows, columns)
    parts = -(-len(tokens) // (2 * _CHUNK)) * 2
    chunks = [slice(len(tokens) * n // parts, len(tokens) * (n + 1) // parts) for n in range(parts)]
    states = []
    for number in range(max(layers)):
        prefix = f"encoder.layer.{number}."
        layer = {
            name.removeprefix(prefix): w for name, w in weights.items() if name.startswith(prefix)
        }
        projected = np.concatenate(job.map(partial(_project, layer, tokens), chunks), 2)
        tokens = np.concatenate(job.map(partial(_attend, layer, tokens, projected), chunks))
        job.report("looking", (number + 1) / max(layers))
        if number + 1 in layers:
            states.append(tokens[1:].reshape(rows, columns, _WIDTH))
    return states


def _embed(weights: Weights, picture: Floats, rows: int, columns: int) -> Floats:
    patches = picture.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3)
    tokens = _linear(
        weights, "embeddings.patch_embeddings.projection", patches.reshape(rows * columns, -1)
    )
    positions = weights["embeddings.position_embeddings"][0]
    identity = np.eye(_TRAINED_SIDE, dtype=np.float32)
    down, across = (
        cv2.resize(identity, (_TRAINED_SIDE, n), interpolation=cv2.INTER_CUBIC)
        for n in (rows, columns)
    )
    grid = across @ (down @ positions[1:].reshape(_TRAINED_SIDE, -1)).reshape(
        rows, _TRAINED_SIDE, _WIDTH
    )
    return np.concatenate(
        [weights["embeddings.cls_token"][0] + positions[:1], tokens + grid.reshape(-1, _WIDTH)]
    )


def _linear(weights: Weights, name: str, values: Floats) -> Floats:
    matrix = weights[f"{name}.weight"]
    outputs: Floats = values @ matrix.reshape(len(matrix), -1).T
    outputs += weights[f"{name}.bias"]
    return outputs


def _normalised(layer: Weights, name: str, tokens: Floats) -> Floats:
    centred = tokens - tokens.mean(1, keepdims=True)
    centred /= np.sqrt(np.einsum("nc,nc->n", centred, centred) / _WIDTH + 1e-6)[:, None]
    scaled: Floats = centred * layer[f"{name}.weight"] + layer[f"{name}.bias"]
    return scaled


def _project(layer: Weights, tokens: Floats, chunk: slice) -> Floats:
    """(3, heads, tokens, 64): queries, keys and values."""
    normal = _normalised(layer, "norm1", tokens[chunk])
    parts = [
        _linear(layer, f"attention.attention.{name}", normal) for name in ("query", "key", "value")
    ]
    return np.ascontiguousarray(np.stack(parts).reshape(3, len(normal), _HEADS, -1).swapaxes(1, 2))


def _attend(layer: Weights, tokens: Floats, projected: Floats, chunk: slice) -> Floats:
    heads = []
    for queries, keys, values in projected.swapaxes(0, 1):
        scores = (queries[chunk] * (_WIDTH // _HEADS) ** -0.5) @ keys.T
        scores -= scores.max(1, keepdims=True)
        np.exp(np.maximum(scores, -60, out=scores), out=scores)  # denormal numbers are slow
        heads.append(scores @ values / scores.sum(1, keepdims=True))
    attended = _linear(layer, "attention.output.dense", np.concatenate(heads, 1))
    tokens = tokens[chunk] + attended * layer["layer_scale1.lambda1"]
    hidden = _gelu(_linear(layer, "mlp.fc1", _normalised(layer, "norm2", tokens)))
    tokens += _linear(layer, "mlp.fc2", hidden) * layer["layer_scale2.lambda1"]
    return np.asarray(tokens)


def _gelu(values: Floats) -> Floats:
    """The usual tanh form. NumPy has no erf, and the two differ by under 0.0005."""
    gate = values * values
    gate *= 0.0356774
    gate += 0.7978846
    gate *= values
    np.tanh(gate, out=gate)
    gate += 1
    gate *= values
    gate *= 0.5
    return gate
