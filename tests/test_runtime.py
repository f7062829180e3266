import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import PICTURES, noise, photo, python

import likewise

REPORT_COMPILING = """
import numpy as np
from likewise.fit.color_map import ColorMap
from likewise.runtime.job import Job
stages = []
with Job(1, lambda progress: stages.append(progress.stage)):
    assert np.allclose(ColorMap()(np.full((1, 3), 0.3, "f4")), 0.3)
print("compiling" in stages)
"""


def compiles(cache):
    return python(REPORT_COMPILING, NUMBA_CACHE_DIR=cache).strip() == "True"


def test_the_cache_is_used_and_mends_itself(tmp_path):
    assert compiles(tmp_path)
    assert not compiles(tmp_path)
    (file,) = tmp_path.rglob("*.bin")
    whole = file.read_bytes()
    for damaged in whole[: len(whole) // 2], whole[:999] + bytes(64) + whole[1063:]:
        file.write_bytes(damaged)
        assert compiles(tmp_path)
    assert not compiles(tmp_path)


def test_no_writable_cache(tmp_path):
    (tmp_path / "file").touch()
    assert compiles(tmp_path / "file" / "cache")


def test_no_input_compiles_a_second_copy_of_a_kernel():
    for dtype in np.uint8, np.uint16, np.float32:
        style, guide = noise(30, 30, 4, dtype=dtype)[::-1], noise(30, 30, dtype=dtype).T
        guide.flags.writeable = False
        likewise.synthesize(
            style, [(guide, guide[:20], 1)], patch_size=3, uniformity=0, coherence=2
        )
    kernels = [
        value
        for name, module in list(sys.modules.items())
        if name.startswith("likewise.")
        for value in vars(module).values()
        if type(getattr(value, "_cache", None)).__name__ == "_KernelCache"
    ]
    assert {len(kernel.signatures) for kernel in kernels} - {0} == {1}


def garden(destination=None, **options):
    files = [PICTURES / name for name in ("garden-labels.png", "garden.jpg", "garden-plan.png")]
    result = likewise.paint(*files, quality="draft", **options)
    return likewise.read(result.save(destination)).color if destination else result.pixels


def test_threads_may_call_at_once():
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: garden(), range(4)))
    assert all(np.array_equal(result, garden()) for result in results)


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")
def test_a_forked_pool_works_afterwards_and_reads_and_writes_files(tmp_path):
    expected = garden(tmp_path / "parent.png")
    with multiprocessing.get_context("fork").Pool(2) as pool:
        results = pool.map_async(garden, [tmp_path / "a.png", tmp_path / "b.png"]).get(120)
        with pytest.raises(likewise.InputError, match="does not exist"):
            pool.apply_async(likewise.read, [tmp_path / "none.png"]).get(120)
    assert all(np.array_equal(result, expected) for result in results)


def test_progress_rises_to_one_with_previews_that_change_nothing():
    reports = []

    def note(progress):
        assert threading.current_thread() is threading.main_thread()
        reports.append((progress.fraction, progress.preview and progress.preview().shape))

    assert np.array_equal(garden(progress=note), garden())
    fractions = [fraction for fraction, _ in reports]
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    assert {shape for _, shape in reports} == {None, (480, 640, 3)}


def test_raising_from_progress_cancels_and_leaves_no_thread():
    def cancel(progress):
        if progress.fraction > 0.2:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        likewise.stylize(
            photo("cat"), method="local", style=photo("coffee-oil"), progress=cancel, workers=3
        )
    assert not [thread for thread in threading.enumerate() if thread.name == "likewise"]


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from likewise.cli import run; run(['apply', '--help']); print(*sys.modules)"
    )
    assert not {"numpy", "numba", "pyvips", "cv2", "rich"} & set(python(script).split())


def test_every_public_name_loads():
    assert all(
        getattr(likewise, name).__name__ == name for name in likewise.__all__ if name != "defaults"
    )
