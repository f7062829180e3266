"""Working through a batch, so that one bad file costs only itself."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass
from pathlib import Path

from likewise.errors import LikewiseError, OptionError
from likewise.result import Result

Task = Callable[[Path], Result]
_IN_FLIGHT = 512  # enough to keep a cluster busy; each is only two paths


@dataclass(frozen=True)
class Outcome:
    """What became of one input."""

    input: Path
    output: Path
    notices: tuple[str, ...] = ()
    error: str | None = None
    """One line that names the file, if nothing was written."""


def process(task: Task, source: Path, destination: Path, force: bool) -> Outcome:
    try:
        result = task(source)
        result.save(destination, force=force)
    except OptionError:
        raise  # it would fail every file alike
    except LikewiseError as error:
        return Outcome(source, destination, error=str(error))
    except MemoryError:
        return Outcome(
            source,
            destination,
            error=f"{source} needs more memory than is free; close other programs",
        )
    except Exception as error:  # a fault of ours must not cost a night's work either
        return Outcome(
            source,
            destination,
            error=f"{source} met a fault in Likewise ({error!r}); please report it",
        )
    return Outcome(source, destination, tuple(result.notices))


def process_on(
    executor: Executor, task: Task, items: Sequence[tuple[Path, Path]], force: bool
) -> Iterator[Outcome]:
    """Outcomes as they finish. Workers may start in another folder, so paths are made absolute."""
    waiting = iter(items)
    running: dict[Future[Outcome], tuple[Path, Path]] = {}
    try:
        while True:
            while len(running) < _IN_FLIGHT and (item := next(waiting, None)):
                if not force and item[1].exists():
                    yield Outcome(*item, error=f"{item[1]} was made meanwhile, and is kept")
                    continue
                # Forced, since a task whose worker died just after writing is run again.
                future = executor.submit(
                    process, task, item[0].absolute(), item[1].absolute(), True
                )
                running[future] = item
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                source, destination = running.pop(future)
                if isinstance(failure := future.exception(), OptionError):
                    raise failure
                if failure:
                    yield Outcome(
                        source, destination, error=f"{source} failed on its worker ({failure!r})"
                    )
                else:
                    yield Outcome(
                        source, destination, future.result().notices, future.result().error
                    )
    finally:
        for future in running:
            future.cancel()
