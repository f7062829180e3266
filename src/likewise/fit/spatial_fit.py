"""Finding the smallest spatial filter that explains the samples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from likewise.arrays import Array, Floats
from likewise.fit.color_map import ColorMap
from likewise.fit.regression import moments, ridge
from likewise.fit.samples import CORE, REACH, Samples, core, on_tiles
from likewise.fit.spatial import ON_MIDTONES, SIDE, Spatial, midtones
from likewise.fit.terms import TERMS
from likewise.fit.wide import SIGMAS, sample_blurs
from likewise.image.color import LUMA
from likewise.runtime.job import Job

_RINGS = np.abs(np.indices((SIDE, SIDE)) - REACH).max(0).ravel()
_BLURS = np.arange(len(SIGMAS)) + SIDE * SIDE
_TERMS = np.arange(len(TERMS)) + _BLURS[-1] + 1
_MIX = np.arange(12) + _TERMS[-1] + 1
_RADII = 1, 2, 3, 5, REACH
_MOST_TERMS = 4
_BLUR_CAUTION = 5e4  # times the noise
_WORTH = 0.93  # each addition must bring the held error below this share


@dataclass(frozen=True)
class Differences:
    """For each sample, all that a spatial filter can weigh."""

    colors: Floats
    """(samples, 3)."""
    values: Floats
    """(samples, planes, differences), with three planes or one of luminance."""
    mode: int
    """The `on_luminance` of a filter that is fitted to them."""

    @classmethod
    def of(
        cls,
        samples: Samples,
        first: ColorMap | None,
        on_luminance: int,
        job: Job,
        only: Floats | None = None,
    ) -> Self:
        """Of the before-images after the colour map `first`, with `only` some terms."""

        def planes_of(colors: Floats) -> Floats:
            return (colors @ LUMA)[..., None] if on_luminance else colors

        tiles = first(samples.surroundings) if first else samples.surroundings
        planes = planes_of(tiles)
        count, depth = len(planes), planes.shape[3]
        centres = core(planes)[..., None]
        values = np.empty((count, CORE, CORE, depth, _MIX[0]), np.float32)
        windows = sliding_window_view(planes, (SIDE, SIDE), (1, 2))
        taps = values[..., : SIDE * SIDE].reshape(windows.shape)

        def fill_taps(part: slice) -> None:
            np.subtract(windows[part], centres[part, ..., None], out=taps[part])

        job.bands(fill_taps, count, 1024)
        blurs = [
            sample_blurs(
                planes_of(first(o.reduced) if first else o.reduced),
                o.shape,
                o.y.ravel(),
                o.x.ravel(),
            )
            for o in samples.origins
        ]
        values[..., _BLURS[0] : _TERMS[0]] = (
            np.concatenate(blurs).reshape(*centres.shape[:-1], -1) - centres
        )
        if on_luminance == ON_MIDTONES:
            values[..., _BLURS[0] : _TERMS[0]] *= midtones(centres)
        wanted = [n for n in range(len(TERMS)) if only is None or only[n]]
        values[..., _TERMS[0] :] = 0
        if wanted:
            terms = job.map(lambda number: core(on_tiles(TERMS[number], planes)).copy(), wanted)
            values[..., _TERMS[wanted]] = np.stack(terms, -1)
        return cls(core(tiles).reshape(-1, 3), values.reshape(-1, depth, _MIX[0]), on_luminance)

    def wide_means(self) -> Floats:
        """(tiles, blurs): every second wide blur's difference, in the first plane."""
        values = self.values[:, 0, _BLURS[::2]]
        return np.asarray(values.reshape(-1, CORE * CORE, values.shape[1]).mean(1))

    def filtered(self, spatial: Spatial) -> Floats:
        weights = np.concatenate([spatial.taps.ravel(), spatial.blurs, spatial.terms])
        change = (self.values.reshape(-1, len(weights)) @ weights).reshape(len(self.values), -1)
        filtered: Floats = self.colors @ spatial.mix[:, :3].T + spatial.mix[:, 3] + change
        return filtered


def fit_spatial(
    differences: Differences,
    target: Floats,
    weights: Floats,
    slopes: Floats | None,
    samples: Samples,
    job: Job,
) -> Spatial:
    """The filter `f` for which `slopes @ f(colors)` comes nearest to `target`.

    `target` and `weights` are (samples, 3). `slopes`, (samples, 3, 3), stands for a colour map
    that comes afterwards; None is the identity.
    """
    count, depth, _ = differences.values.shape
    held = samples.held.repeat(CORE * CORE)

    def equations(part: slice) -> tuple[Array, Array, Array, Array, Array]:
        """The normal equations of some samples, then the rows that are held."""
        colors, rows = differences.colors[part], np.arange(part.start, part.stop)
        channel = (rows + rows // CORE) % 3  # one of each sample's three says nearly as much
        slope = np.eye(3, dtype=np.float32)[channel] if slopes is None else slopes[rows, channel]
        change, weight = target[rows, channel] - (slope * colors).sum(1), weights[rows, channel]
        roots = np.sqrt(weight)
        slope, change = slope * roots[:, None], change * roots
        features = np.empty((len(rows), _MIX[-1] + 1), np.float32)
        by_plane = slope if depth == 3 else slope.sum(1, keepdims=True)
        np.einsum("np,npk->nk", by_plane, differences.values[part], out=features[:, : _MIX[0]])
        centred = np.concatenate([colors - np.float32(0.5), np.ones_like(colors[:, :1])], 1)
        features[:, _MIX[0] :] = (slope[..., None] * centred[:, None]).reshape(len(rows), -1)
        out = held[part]
        return *moments(features[~out], change[~out]), features[out], change[out], weight[out]

    parts = list(zip(*job.bands(equations, count, 16), strict=True))
    gram, right = np.sum(parts[0], 0), np.sum(parts[1], 0)
    judged, wanted, total = (
        np.concatenate(parts[2]),
        np.concatenate(parts[3]),
        np.concatenate(parts[4]).sum() + 1e-9,
    )
    penalty = np.diag(gram) * 2e-6 + 1e-7 * count

    def attempt(columns: Array) -> tuple[float, Array]:
        solution = np.zeros(len(gram), np.float32)
        solution[columns] = ridge(gram[np.ix_(columns, columns)], right[columns], penalty[columns])
        return float(((judged @ solution - wanted) ** 2).sum() / total) + samples.floor, solution

    # Wide blurs are nearly alike, so large weights of alternating sign would fit mere scenery.
    noise = attempt(np.concatenate([_MIX, _BLURS, _taps_within(REACH)]))[0] - samples.floor
    penalty[_BLURS] += _BLUR_CAUTION * max(noise - samples.floor, 0)
    solution = _select(attempt, gram, right, penalty)
    mix = solution[_MIX].reshape(3, 4)
    mix[:, 3] -= mix[:, :3].sum(1) / 2
    taps = solution[: SIDE * SIDE].reshape(SIDE, SIDE)
    on_luminance = np.array([differences.mode], np.float32)
    return Spatial(
        mix + np.eye(3, 4, dtype=np.float32), on_luminance, taps, solution[_BLURS], solution[_TERMS]
    )


def _taps_within(radius: int) -> Array:
    return np.flatnonzero((_RINGS > 0) & (radius >= _RINGS))


def _select(
    attempt: Callable[[Array], tuple[float, Array]], gram: Array, right: Array, penalty: Array
) -> Array:
    """Add terms while they pay, then keep the smallest kernel that is about as good as any."""

    def gain(columns: Array) -> float:
        return float(
            right[columns] @ ridge(gram[np.ix_(columns, columns)], right[columns], penalty[columns])
        )

    terms: list[int] = []
    widest, usual = (np.concatenate([_MIX, _BLURS, _taps_within(r)]) for r in (REACH, 2))
    least = attempt(widest)[0]
    while len(terms) < _MOST_TERMS:
        term = max(
            set(_TERMS.tolist()) - set(terms), key=lambda t: gain(np.array([*usual, *terms, t]))
        )
        error = attempt(np.array([*widest, *terms, term]))[0]
        if error > _WORTH * least:
            break
        terms, least = [*terms, term], error
    fits = [
        attempt(np.array([*_MIX, *terms, *_taps_within(radius), *blurs]))
        for radius in (0, *_RADII)
        for blurs in ([], _BLURS.tolist())
    ]
    least = min(error for error, _ in fits)
    return next(solution for error, solution in fits if error * 0.98 <= least)
