"""From a command's options to written files: check everything, then work."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

import likewise
from likewise.cli import console


class Run:
    """Takes the options that concern files. The rest, in `options`, are for the verb."""

    def __init__(
        self,
        label: str,
        images: Sequence[Path],
        examples: Sequence[Path | None],
        options: dict[str, Any],
        size: tuple[int, int] | float = 1,
    ) -> None:
        self.options = {name: value for name, value in options.items() if value is not None}
        self.reporter = console.Reporter(self.options.pop("quiet"))
        self.force: bool = self.options.pop("force")
        self._sheet: Path | None = self.options.pop("sheet", None)
        self._scheduler: str | None = self.options.pop("scheduler", None)
        takes_folders = "resume" in self.options
        others = [path for path in examples if path]
        for path in others + ([] if takes_folders else list(images)):
            check_is_file(path)
        self.batch = likewise.Batch(
            images,
            self.options.pop("output", None),
            label=label,
            format=self.options.pop("format", None),
            force=self.force,
            resume=self.options.pop("resume", False),
            protect=others,
            size=size,
        )
        self.inputs = [*others, *images]
        self._outputs = {output.resolve() for _, output in self.batch.items}
        if self._sheet:
            if len(self.batch.items) > 1 or self._scheduler:
                raise click.UsageError("--sheet shows one image, made on this machine.")
            self.claim(self._sheet)
            likewise.check_output(self._sheet, inputs=self.inputs, force=self.force)

    def take(self, *names: str) -> dict[str, Any]:
        """Remove options that are for a first step, or that mean nothing to this verb."""
        return {name: self.options.pop(name) for name in names if name in self.options}

    def claim(self, path: Path) -> None:
        """Note a further output, which must differ from the others."""
        if path.resolve() in self._outputs:
            raise click.UsageError(f"Two outputs would both be {path}.")
        self._outputs.add(path.resolve())

    def each(
        self,
        verb: Callable[..., likewise.Result],
        then: Callable[[likewise.Result], None] | None = None,
    ) -> int:
        """Call `verb(image, **options)` for every image, and return the exit status.

        `then` gets the result of a run on one image, once that is saved.
        """
        reporter, batch, failures = self.reporter, self.batch, 0
        results: list[likewise.Result] = []

        def locally(image: Path) -> likewise.Result:
            result = verb(image, **self.options, progress=reporter)
            results.extend([result] if self._sheet or then else [])
            reporter.show("writing", 1)
            return result

        reporter.start(len(batch.items))
        with _placed(self._scheduler, partial(verb, **self.options), locally) as (task, executor):
            for outcome in batch.run(task, executor=executor):
                reporter.tell(*outcome.notices)
                if outcome.error:
                    failures += 1
                    console.complain(outcome.error)
                else:
                    console.answer(outcome.output)
                reporter.done += 1
                reporter.show("working", 0)
        if then and results and not failures:
            then(results[0])
        if self._sheet and results and not failures:
            console.answer(results[0].sheet().save(self._sheet, force=self.force))
        if len(batch.items) > 1 or batch.kept or batch.skipped:
            counts = {
                "failed": failures,
                "kept": batch.kept,
                "skipped as not images": batch.skipped,
            }
            rest = "".join(f", {count} {what}" for what, count in counts.items() if count)
            reporter.tell(f"{len(batch.items) - failures} written{rest}")
        return int(failures > 0)


def missing_extra(what: str, extra: str) -> likewise.LikewiseError:
    return likewise.LikewiseError(
        f'{what} needs more packages; in Likewise\'s folder, run: pip install ".[{extra}]"'
    )


def check_is_file(path: Path) -> None:
    if path.is_dir():
        raise likewise.InputError(f"{path} is a folder; name a file")
    if not path.exists():
        raise likewise.InputError(f"{path} does not exist; check its name")


@contextmanager
def _placed(
    scheduler: str | None, remote: Any, local: Any
) -> Iterator[tuple[Any, Executor | None]]:
    """The task to run, and where."""
    if scheduler is None:
        yield local, None
        return
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("--scheduler", "cluster") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise likewise.LikewiseError(
            f"no Dask scheduler answers at {scheduler}; check the address"
        ) from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # Sent once, as a task and not as scattered data, so that it outlives any worker.
        yield client.submit(_unchanged, remote, pure=False), client.get_executor(pure=False)


def _unchanged(task: Any) -> Any:
    return task
