from collections import namedtuple
from dataclasses import replace

import numpy as np
import pytest
from helpers import detail, noise, photo

from likewise.engine.problem import Guide, Settings, Source, Target
from likewise.engine.synthesizer import Synthesizer
from likewise.errors import InputError
from likewise.runtime.job import Job

pytestmark = pytest.mark.kernels
Problem = namedtuple("Problem", ["sources", "target", "weights"], defaults=[()])


def solve(problem, settings, job):
    guides = [Guide(weight) for weight in problem.weights]
    return Synthesizer(problem.sources, guides, job).solve(problem.target, settings, job)


def test_a_moved_guide_moves_the_style(job):
    guide, style = photo("astronaut", 2), photo("gravel", 2)
    problem = Problem(
        (Source(style, (guide,)),), Target((150, 170), (guide[41:191, 33:203],)), (20.0,)
    )
    where = solve(problem, Settings(), job).coordinates()[..., 1:]
    misses = np.abs(where - np.moveaxis(np.indices((150, 170)), 0, 2) - np.array([41, 33])).max(2)
    assert np.mean(misses == 0) > 0.6  # the rest is flat, where any place fits
    assert (
        np.abs(guide[where[..., 0], where[..., 1]].astype(int) - guide[41:191, 33:203]).mean() < 3
    )


def test_workers_change_nothing_and_seeds_do():
    problem = Problem((Source(photo("gravel", 2)),), Target((300, 330), wrap=(True, True)))

    def matches(workers, seed):
        with Job(workers) as job:
            return solve(problem, Settings(seed=seed), job).matches

    assert np.array_equal(matches(1, 0), matches(2, 0))
    assert np.array_equal(matches(1, 0), matches(7, 0))
    assert np.mean(matches(2, 0) != matches(2, 1)) > 0.9


def test_texture_does_not_wash_out_and_wraps(job):
    style = photo("gravel", 2)
    field = solve(Problem((Source(style),), Target((201, 263), wrap=(True, True))), Settings(), job)
    made = field.gather([style], job).astype(float)
    assert 0.85 < detail(made) / detail(style) < 1.15
    assert np.abs(made[0] - made[-1]).mean() < 1.3 * detail(style)
    assert np.abs(made[:, 0] - made[:, -1]).mean() < 1.3 * detail(style)


def test_uniformity_spreads_the_patches(job):
    problem = Problem((Source(photo("cat", 2)),), Target((200, 200)))

    def pixels_used(uniformity):
        return len(np.unique(solve(problem, Settings(uniformity=uniformity), job).matches))

    assert pixels_used(500) > 1.5 * pixels_used(0)


def test_each_source_serves_its_own_label(job):
    styles = noise(50, 70, 1) // 4, noise(90, 41, 1) // 4 + 190
    sources = tuple(Source(s, (np.full_like(s, 255 * n),)) for n, s in enumerate(styles))
    guide = np.zeros((60, 80, 1), np.uint8)
    guide[:, 40:] = 255
    field = solve(Problem(sources, Target((60, 80), (guide,)), (4.0,)), Settings(), job)
    made, which = field.gather(styles, job), field.coordinates()[..., 0]
    assert made[:, :35].max() < 64 < 189 < made[:, 45:].min()
    assert (which[:, :35] == 0).all()
    assert (which[:, 45:] == 1).all()


def test_a_masked_target_continues_its_surroundings(job):
    stripes = np.tile((np.arange(96) // 6 % 2 * 200).astype(np.uint8), (96, 1))[..., None]
    hole = np.zeros((96, 96), bool)
    hole[40:58, 37:55] = True
    damaged = np.where(hole[..., None], np.uint8(100), stripes)
    problem = Problem((Source(damaged, mask=~hole),), Target((96, 96), style=damaged, mask=hole))
    made = solve(problem, Settings(levels=2), job).gather([damaged], job)
    assert np.array_equal(made[hole], stripes[hole])


@pytest.mark.parametrize("seed", range(40))
def test_any_problem_uses_only_what_it_may(job, seed):
    rng = np.random.default_rng(seed)
    size = int(rng.choice([3, 5, 7]))
    dtype, guides = [np.uint8, np.uint16, np.float32][seed % 3], rng.integers(1, 10, seed % 4)

    def layers(shape):
        return tuple(noise(*shape, count, seed=seed, dtype=dtype) for count in guides)

    sources = []
    for _ in range(rng.integers(1, 4)):
        shape = rng.integers(size, 90, 2)
        mask = rng.random(shape) > rng.choice([0, 0.002, 0.02])
        mask[:size, :size] = True
        style = np.where(mask[..., None], noise(*shape, 2) // 2, np.uint8(255))
        sources.append(Source(style, layers(shape), mask))
    shape = tuple(rng.integers(size, 90, 2).tolist())
    target = Target(shape, layers(shape), wrap=(seed % 2 == 0, seed % 5 < 2))
    settings = Settings(size, quality=["draft", "normal", "best"][seed % 3], seed=seed)
    field = solve(
        Problem(tuple(sources), target, tuple(rng.uniform(0, 9, len(guides)))), settings, job
    )
    made = field.gather([source.style for source in sources], job)
    assert made.shape == (*shape, 2)
    assert made.max() < 128
    assert all(sources[n].mask[y, x] for n, y, x in field.coordinates().reshape(-1, 3)[::17])


def test_problems_that_cannot_be_solved(job):
    with pytest.raises(InputError, match="no usable area"):
        solve(
            Problem((Source(noise(20, 20, 1), mask=noise(20, 20) > 128),), Target((9, 9))),
            Settings(),
            job,
        )
    source = Source(noise(9, 9, 1), (noise(9, 9, 2),))
    with pytest.raises(ValueError, match="expected a layer"):
        solve(Problem([source], Target((9, 9), (noise(9, 9, 3),)), (1,)), Settings(), job)


@pytest.fixture
def prepared(job):
    guide = photo("astronaut", 2) / np.float32(255)
    return Synthesizer([Source(photo("gravel", 2), (guide,))], [Guide(20)], job), guide


def test_a_synthesiser_is_prepared_once_however_its_guides_drift(prepared, job, monkeypatch):
    synthesizer, guide = prepared
    targets = [Target((150, 170), (guide[:150, 30:200] * gain,)) for gain in np.float32([0.5, 1.4])]
    first = synthesizer.solve(targets[0], Settings(), job)
    monkeypatch.setattr("likewise.engine.synthesizer.build_tree", None)
    synthesizer.solve(targets[1], Settings(seed=5), job)
    assert np.array_equal(synthesizer.solve(targets[0], Settings(), job).matches, first.matches)


def test_a_weight_by_pixel_switches_a_guide_off(job):
    guide, ramp = photo("astronaut", 4), np.indices((128, 128), np.uint8)[1][..., None] * 2
    synthesizer = Synthesizer([Source(ramp, (guide, ramp))], [Guide(50), Guide(2)], job)
    share = (ramp < 128).astype(np.float32)

    def columns(occluder, weights):
        seen = np.where(share > 0, guide[:, ::-1][::-1], occluder)
        target = Target((128, 128), (seen, ramp), weights)
        return synthesizer.solve(target, Settings(), job).coordinates()[..., 2]

    made = columns(guide[::-1, ::-1], (share, None))
    assert np.array_equal(made, columns(noise(128, 128, 3), (share, None)))
    assert np.abs(made - np.arange(128))[:, 72:].mean() < 3
    assert np.abs(made - np.arange(128))[:, :56].mean() > 10
    assert np.abs(columns(guide[::-1, ::-1], ()) - np.arange(128))[:, 72:].mean() > 10


def test_a_start_is_kept_where_it_is_good_and_solved_again_where_stale(prepared, job):
    synthesizer, guide = prepared
    target = Target((150, 170), (guide[41:191, 33:203].copy(),))
    start = synthesizer.solve(target, Settings(), job)
    target.guides[0][:, 110:], stale = guide[100:250, 20:80], np.zeros((150, 170), bool)
    stale[:, 110:] = True
    for settings in Settings(seed=1), Settings(quality="best"):
        field = synthesizer.solve(replace(target, start=start, stale=stale), settings, job)
        assert np.mean((field.coordinates() == start.coordinates())[:, :100]) > 0.95
        assert np.abs(field.gather([guide], job) - target.guides[0])[:, 115:].mean() < 0.02
    with pytest.raises(InputError, match="another size"):
        synthesizer.solve(Target((20, 20), (guide[:20, :20],), start=start), Settings(), job)


@pytest.mark.parametrize("level", [0, 1, 2])
def test_a_layout_at_any_level_is_followed(job, level):
    style, side = noise(160, 160, 1), 96 >> level
    corner = np.array([0, 40, 8]) >> level
    layout = np.moveaxis(np.indices((1, side, side))[:, 0], 0, 2) + corner
    target = Target((96, 96), layout=layout)
    field = Synthesizer([Source(style)], [], job).solve(target, Settings(levels=2), job)
    assert np.array_equal(field.gather([style], job), style[40:136, 8:104])
