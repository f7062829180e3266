"""Running a request in a thread, and sending what it makes as it comes.

Each frame is two 32-bit lengths, then that much JSON, then that much data.
"""

import asyncio
import json
import struct
import time
from collections.abc import AsyncIterator, Callable
from threading import Event, Semaphore
from typing import Any

import numpy as np

import likewise
from likewise.studio.export import export
from likewise.studio.library import Library, for_screen
from likewise.studio.request import Inputs, RenderRequest, SlotError
from likewise.studio.session import Made, Session

_PREVIEW_EVERY = 0.12  # seconds
_FIELD_STEP = 2
_exports = Semaphore(1)  # they alone hold full-size pictures for long
Send = Callable[..., None]


class _StaleError(Exception):
    pass


async def frames(
    request: RenderRequest, session: Session, library: Library, full: bool
) -> AsyncIterator[bytes]:
    loop, queue, gone = asyncio.get_running_loop(), asyncio.Queue[bytes](), Event()
    session.latest = number = session.latest + 1

    def send(kind: str, data: bytes = b"", **facts: Any) -> None:
        if gone.is_set() or session.latest != number:
            raise _StaleError
        head = json.dumps({"kind": kind, **facts}).encode()
        loop.call_soon_threadsafe(
            queue.put_nowait, struct.pack(">II", len(head), len(data)) + head + data
        )

    def work() -> None:
        try:
            with _exports if full else session.busy:
                _carry_out(request, session, library, full, send)
        except _StaleError:
            pass
        finally:
            loop.call_soon_threadsafe(queue.put_nowait, b"")

    running = loop.run_in_executor(None, work)
    try:
        while frame := await queue.get():
            yield frame
        await running
    finally:
        gone.set()


def _carry_out(
    request: RenderRequest, session: Session, library: Library, full: bool, send: Send
) -> None:
    shown = -np.inf

    def progress(report: likewise.Progress) -> None:
        nonlocal shown
        send("progress", stage=report.stage, fraction=report.fraction)
        if (
            report.preview
            and not full
            and request.task != "fill"
            and time.monotonic() > shown + _PREVIEW_EVERY
        ):
            send("preview", _screen(likewise.read(report.preview()), rough=True))
            shown = time.monotonic()

    inputs = None
    try:
        send("progress", stage="starting", fraction=0)
        inputs = Inputs(request, library, full)
        made = session.make(inputs, progress)
        if full:
            send("progress", stage="writing", fraction=1)
            send("exported", **export(made, inputs, library))
        else:
            _show(made, send)
    except likewise.LikewiseError as error:
        send("error", message=str(error), slot=_culprit(error, inputs))
    except MemoryError:
        send("error", message="There is not enough free memory for that.", slot=None)


def _screen(picture: likewise.Picture, rough: bool = False) -> bytes:
    return for_screen(likewise.thumbnail(picture, size=picture.shape[::-1]), rough)


def _show(made: Made, send: Send) -> None:
    result = made.result
    if made.before:
        send("before", _screen(made.before))
    send("result", _screen(result.picture), notices=result.notices)
    if result.field:
        places = result.field.coordinates()[::_FIELD_STEP, ::_FIELD_STEP, 1:]
        shares = (places * (0xFFFF / np.array(result.field.example_shapes[0]))).astype("<u2")
        send(
            "field", shares.tobytes(), width=shares.shape[1], height=len(shares), source=made.source
        )


def _culprit(error: Exception, inputs: Inputs | None) -> str | None:
    """The slot that an error is about: the one whose file it names first."""
    if isinstance(error, SlotError):
        return error.slot
    message, entries = str(error), inputs.entries if inputs else {}
    named = [
        (message.find(entry.name), slot) for slot, entry in entries.items() if entry.name in message
    ]
    return (
        min(named)[1]
        if named
        else "image"
        if message.startswith(("mask.png", "hints.png"))
        else None
    )
