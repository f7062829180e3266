"""Coarse to fine, with rounds of voting and search at each level (Wexler et al. 2007)."""

from collections.abc import Callable
from functools import partial

import numpy as np

from likewise.arrays import Pixels, shape_of
from likewise.engine.field import Field
from likewise.engine.index import Tree, build_tree, sample_corners
from likewise.engine.lattice import Lattice
from likewise.engine.matches import Matches
from likewise.engine.memo import Memo
from likewise.engine.problem import Problem, Settings
from likewise.engine.pyramid import Pyramid, build_pyramid
from likewise.engine.scene import Scene
from likewise.engine.schedule import Plan, Reach, schedule
from likewise.engine.search import Pass, search
from likewise.engine.start import first_matches, given_matches, inherit
from likewise.engine.usage import Usage
from likewise.engine.vote import vote
from likewise.runtime.job import Job

_STAGE = "synthesising"
_PRICED_AREA = 25  # uniformity is stated for a 5x5 patch


def solve(
    problem: Problem,
    settings: Settings,
    job: Job,
    render: Callable[[Field], Pixels] | None = None,
    memo: Memo | None = None,
) -> Field:
    """Find the field. `render` makes previews from unfinished ones; by default, of the style."""
    job.report(_STAGE, 0)
    size, style_channels = settings.patch_size, problem.sources[0].style.shape[2]
    pyramid = build_pyramid(problem, settings, job, memo)
    plans = schedule(settings.quality, len(pyramid.levels))
    lattices = [
        Lattice.over(level.target.shape, size, plan.step, problem.target.wrap)
        for level, plan in zip(pyramid.levels, plans, strict=True)
    ]
    scenes = [Scene.of(*pair) for pair in zip(pyramid.levels, lattices, strict=True)]
    shapes = tuple(shape_of(source.style) for source in problem.sources)
    rng = np.random.default_rng(settings.seed)
    forests = (memo or Memo()).recall(
        "trees",
        (pyramid.packing, len(plans), settings),
        lambda: _plant(pyramid, plans, size, rng, job),
    )

    def field_from(depth: int, matches: Matches) -> Field:
        for finer in reversed(range(depth)):
            matches = inherit(lattices[finer + 1], matches, lattices[finer], scenes[finer], job)
        return Field(lattices[0], matches, shapes, pyramid.origins)

    def preview(depth: int, matches: Matches) -> Pixels:
        field = field_from(depth, matches)
        return render(field) if render else field.gather([s.style for s in problem.sources], job)

    sizes = [lattice.shape[0] * lattice.shape[1] for lattice in lattices]
    work, done = sum(n * len(plan.rounds) for n, plan in zip(sizes, plans, strict=True)), 0
    price = settings.uniformity * pyramid.packing.unit * size * size / _PRICED_AREA
    start, backward = problem.target.start, False
    if start is not None and shape_of(start) == lattices[-1].pixels:  # masks may forbid that level
        origins = np.array(pyramid.origins) >> (len(plans) - 1)
        matches = given_matches(start, origins, pyramid.levels[-1], lattices[-1], rng)
    else:
        styled = problem.target.style is not None
        matches = first_matches(pyramid.levels[-1], lattices[-1], style_channels, styled, rng, job)
    for depth in reversed(range(len(plans))):
        level, plan, lattice, scene = (
            pyramid.levels[depth],
            plans[depth],
            lattices[depth],
            scenes[depth],
        )
        if depth < len(plans) - 1:
            matches = inherit(lattices[depth + 1], matches, lattice, scene, job)
        usage = Usage(scene, lattice, price)
        trees = forests[depth] or forests[-1]  # a plan without lookups never opens its tree
        for number, reach in enumerate(plan.rounds):
            vote(
                lattice,
                matches,
                level.source.pixels,
                level.target.pixels,
                style_channels,
                level.unknown,
                job,
            )
            level.target.wrap_around()
            usage.update(matches)
            backward = not backward
            this = Pass(
                backward=backward,
                key=int(rng.integers(1 << 62)),
                lookups=plan.lookups if reach is Reach.INDEX else 0,
                steps=reach is not Reach.NEIGHBOURS,
                jump_cost=plan.jump_cost * settings.coherence,
            )
            tree = trees[plan.rounds[:number].count(Reach.INDEX) % len(trees)]
            matches = search(scene, tree, usage.prices, matches, this, job)
            done += sizes[depth]
            job.report(_STAGE, done / work, partial(preview, depth, matches))
    return field_from(0, matches)


def _plant(
    pyramid: Pyramid, plans: list[Plan], patch_size: int, rng: np.random.Generator, job: Job
) -> list[list[Tree]]:
    """Every level's trees, grown side by side."""
    depths = [depth for depth, plan in enumerate(plans) for _ in range(plan.trees)]

    def grow(seedling: tuple[int, np.random.Generator]) -> Tree:
        depth, stream = seedling
        level = pyramid.levels[depth]
        return build_tree(
            level, patch_size, sample_corners(level, patch_size, plans[depth].tree_size, stream)
        )

    trees = job.map(grow, zip(depths, rng.spawn(len(depths)), strict=True))
    return [
        [tree for tree, at in zip(trees, depths, strict=True) if at == depth]
        for depth in range(len(plans))
    ]
