import numpy as np
import pytest
from helpers import noise, photo, psnr

import likewise
from likewise.classic.analogy import analogy
from likewise.classic.kdtree import EXACT
from likewise.engine.problem import Settings

pytestmark = pytest.mark.kernels


def brute_force(a, a_prime, b, kappa):
    """One level with 3x3 neighbourhoods, straight from the paper's pseudocode."""
    line = np.exp(-0.5 * (np.arange(-1, 2) / 0.9) ** 2)
    weights = np.outer(line, line).ravel()
    weights = np.concatenate([weights, weights[:4]])

    def feature(plain, primed, y, x):
        plain, primed = np.pad(plain, 1, "edge"), np.pad(primed, 1, constant_values=a_prime.mean())
        return np.concatenate(
            [plain[y : y + 3, x : x + 3].ravel(), primed[y : y + 3, x : x + 3].ravel()[:4]]
        )

    features = {p: feature(a, a_prime, *p) for p in np.ndindex(a.shape)}
    b_prime, s = np.zeros_like(b), {}
    for y, x in np.ndindex(b.shape):
        wanted = feature(b, b_prime, y, x)
        distances = {p: weights @ (f - wanted) ** 2 for p, f in features.items()}
        near = [
            (dy, dx) for dy, dx in ((-1, -1), (-1, 0), (-1, 1), (0, -1)) if (y + dy, x + dx) in s
        ]
        coherent = [(s[y + dy, x + dx][0] - dy, s[y + dy, x + dx][1] - dx) for dy, dx in near]
        best = min(distances, key=distances.get)
        follower = min((p for p in coherent if p in distances), key=distances.get, default=best)
        s[y, x] = follower if distances[follower] <= distances[best] * (1 + kappa) else best
        b_prime[y, x] = a_prime[s[y, x]]
    return b_prime


@pytest.mark.parametrize("kappa", [0, 2])
def test_against_brute_force(job, kappa):
    a, a_prime, b = (
        noise(*shape, 1, seed=n, dtype=np.float32)
        for n, shape in enumerate([(14, 15), (14, 15), (9, 11)])
    )
    field = analogy(a, a_prime, b, Settings(3, coherence=kappa, levels=1), job, checks=EXACT)
    assert np.array_equal(
        field.gather([a_prime], job)[..., 0],
        brute_force(a[..., 0], a_prime[..., 0], b[..., 0], kappa),
    )


def test_patch_size_one_is_a_lookup_of_remapped_luminance():
    a, b = noise(12, 12, dtype=np.float32), noise(9, 9, seed=1, dtype=np.float32) / 2
    after = noise(12, 12, 3, seed=2)
    made = likewise.apply(a, after, b, method="classic", levels=1, coherence=0, patch_size=1)
    remapped = (a - a.mean()) * b.std() / a.std() + b.mean()
    assert np.array_equal(
        np.rint(255 * made.pixels),
        after.reshape(-1, 3)[np.abs(b[..., None] - remapped.ravel()).argmin(2)],
    )


def test_the_identity_pair_recreates_its_image_and_resembles_another():
    cat, cup = photo("cat", 3), photo("coffee", 3)
    assert np.array_equal(likewise.apply(cat, cat, cat, method="classic"), cat)
    assert psnr(likewise.apply(cup, cup, cat, method="classic", coherence=0), cat) > 26
