"""Reading video files, through PyAV."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from likewise.arrays import Bytes, Shape
from likewise.errors import InputError, Loss
from likewise.image import color_tags, hdr
from likewise.image.checks import check_size
from likewise.image.picture import Picture, upright
from likewise.runtime.job import Job
from likewise.runtime.memory import check_memory
from likewise.video.files.footage import LARGEST_FRAME, Footage, Timing
from likewise.video.files.ycbcr import (
    BT601,
    BT709,
    LIMITED,
    MATRICES,
    UNSPECIFIED,
    Converter,
    bits_of,
    is_ycbcr,
)
from likewise.video.shots import thumbnail_shape

_WIDE_PRIMARIES = 9, 11, 12  # players show the others as sRGB's
# Python 3.11 gets PyAV 18, which alone has this option, and needs it for a tag that is not UTF-8.
_LENIENT: dict[str, Any] = (
    {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
)
# Playlists and the like are left out, since they would open other files.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf,flv,ogg,mxf,dv,nut,yuv4mpegpipe,h264,hevc"
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
_LEEWAY = 0.15  # seconds by which a whole file may end before its header says


def usual_matrix(shape: Shape) -> int:
    """The one that players assume for a video with no tag."""
    return BT709 if shape[1] >= 1280 or shape[0] > 576 else BT601


@dataclass(frozen=True)
class Coding:
    """How a video stores its pictures. The defaults suit frames from elsewhere."""

    codec: str = ""
    bits: int = 8
    chroma: str = "420"
    matrix: int = BT709
    is_tagged: bool = True
    is_rgb: bool = True
    range: int = LIMITED
    primaries: int = BT709
    transfer: int = BT709
    aspect: Fraction | None = None
    display: tuple[int, ...] | None = None
    """The matrix that turns it upright."""

    @classmethod
    def of(cls, stream: av.VideoStream, frame: av.VideoFrame) -> Self:
        format, turn = frame.format, frame.side_data.get("DISPLAYMATRIX")
        is_yuv = is_ycbcr(format)
        tagged = frame.colorspace not in (UNSPECIFIED, 0, 3)  # nor RGB, nor reserved
        halved = format.chroma_width(2) == 1, format.chroma_height(2) == 1
        matrix = frame.colorspace if tagged else usual_matrix((frame.height, frame.width))
        return cls(
            stream.codec_context.codec.canonical_name,
            bits_of(format),
            "420" if halved[1] or format.name.startswith("gray") else "422" if halved[0] else "444",
            matrix if is_yuv else BT709,
            tagged or not is_yuv,
            format.is_rgb,
            LIMITED if format.is_rgb or format.has_palette else frame.color_range,
            frame.color_primaries,
            frame.color_trc,
            stream.sample_aspect_ratio or None,
            tuple(np.frombuffer(bytes(turn), np.int32).tolist()) if turn else None,
        )

    @property
    def orientation(self) -> int:
        """As EXIF numbers it."""
        signs = np.sign(self.display or [0] * 9)[[0, 1, 3, 4]]
        return _ORIENTATIONS.get(tuple(signs.tolist()), 1)

    @property
    def profile(self) -> bytes | None:
        wide = self.primaries in _WIDE_PRIMARIES
        return color_tags.cicp_profile(self.primaries, BT709, 3) if wide else None


class _Entry(NamedTuple):
    """A frame that decoding can start from."""

    number: int
    time: int


class Movie(Footage):
    coding: Coding

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._entries: list[_Entry] = []

    @contextmanager
    def opened(self) -> Iterator[InputContainer]:
        try:
            options = {"format_whitelist": _CONTAINERS}
            with av.open(f"file:{self.path}", options=options, **_LENIENT) as file:
                yield file
        except av.FFmpegError as error:
            check_memory(error)
            raise InputError(
                f"{self.name} is damaged, cut short or no video ({error.strerror});"
                " copy or export it again"
            ) from error

    def _stream(self, file: InputContainer) -> av.VideoStream:
        for stream in file.streams.video:
            if not stream.disposition & Disposition.attached_pic and stream.codec_context:
                stream.codec_context.thread_type = "AUTO"
                if stream.metadata.get("alpha_mode", stream.metadata.get("ALPHA_MODE")) == "1":
                    raise InputError(
                        f"{self.name} is a WebM with transparency, which would be lost;"
                        " export it as ProRes 4444 or as PNG frames"
                    )
                return stream
        raise InputError(f"{self.name} has no pictures that can be decoded; name a video")

    def survey(self, job: Job) -> Iterator[Bytes]:
        stamps: list[int | None] = []
        with self.opened() as file:
            stream, shrink = self._stream(file), VideoReformatter()
            check_size(
                self.name, stream.codec_context.width, stream.codec_context.height, LARGEST_FRAME
            )
            for frame in self._checked(file, stream, job):
                if not stamps:
                    self._describe(stream, frame, job)
                    coded = frame.height, frame.width
                if (frame.height, frame.width) != coded:
                    raise InputError(
                        f"{self.name} changes size at frame {len(stamps)}; export it at one size"
                    )
                if frame.key_frame and frame.pts is not None:
                    self._entries.append(_Entry(len(stamps), frame.pts))
                stamps.append(frame.pts)
                height, width = thumbnail_shape(coded)
                yield (
                    shrink.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
                    .to_ndarray()
                    .astype(np.uint8, copy=False)
                )
            if not stamps:
                raise InputError(f"{self.name} has no frames; copy or export it again")
            self.numbers, self.timing = range(len(stamps)), _timing(stamps, frame.duration, stream)
        if (np.diff([entry.time for entry in self._entries]) <= 0).any():
            self._entries.clear()  # no frame can be found by its time

    def _checked(
        self, file: InputContainer, stream: av.VideoStream, job: Job
    ) -> Iterator[av.VideoFrame]:
        """Every frame. A file that is cut short ends within a packet, or before its time."""
        length, reached, size = (file.duration or 0) / av.time_base, 0.0, self.path.stat().st_size
        if file.format.name == "avi":  # FFmpeg scales its duration to whatever is left of the file
            length = float(stream.frames * (stream.time_base or 0))
        longest, broken = 0.0, False
        for packet in file.demux():
            if (time := packet.pts or packet.dts) is not None and packet.time_base:
                reached = max(reached, float((time + (packet.duration or 0)) * packet.time_base))
            broken = packet.is_corrupt if packet.size else broken
            if packet.stream is stream:
                job.report("reading", (packet.pos or 0) / size)
                longest = max(longest, float((packet.duration or 0) * (stream.time_base or 0)))
                yield from stream.decode(packet)
        broken |= file.format.name.startswith("matroska") and _segment_end(self.path) > size
        if broken or 0 < reached < length - longest - _LEEWAY:
            raise InputError(
                f"{self.name} is cut short, at {reached:.1f} seconds; copy or export it again"
            )

    def _describe(self, stream: av.VideoStream, frame: av.VideoFrame, job: Job) -> None:
        self.coding, self.has_sound = Coding.of(stream, frame), bool(stream.container.streams.audio)
        if self.coding.matrix not in MATRICES:
            raise InputError(
                f"{self.name} has a colour matrix that Likewise does not know"
                f" ({self.coding.matrix}); export it as BT.709 or BT.2020"
            )
        turned, aspect = self.coding.orientation >= 5, self.coding.aspect or Fraction(1)
        self.shape = (frame.width, frame.height) if turned else (frame.height, frame.width)
        self.pixel_aspect = 1 / aspect if turned else aspect
        self.has_alpha = any(component.is_alpha for component in frame.format.components)
        self.has_alpha &= not frame.format.has_palette
        if frame.interlaced_frame:
            job.notices.append(
                Loss(f"{self.name} is interlaced, and its fields are mixed; deinterlace it first")
            )

    def read(self, numbers: range) -> Iterator[Picture]:
        index = bisect_right(self._entries, numbers.start, key=lambda entry: entry.number) - 1
        with self.opened() as file:
            stream, first = self._stream(file), 0
            frames = file.decode(stream)
            if index > 1:
                next(frames)  # it names the encoder, whose known faults the decoder makes up for
                first, time = self._entries[index]
                # Some containers seek only roughly, so aim one entry early.
                file.seek(self._entries[index - 1].time, stream=stream)
                packets = dropwhile(
                    lambda p: p.pts != time or not p.is_keyframe, file.demux(stream)
                )
                decoded = (frame for packet in packets for frame in stream.decode(packet))
                frames = (frame for frame in dropwhile(lambda frame: frame.pts != time, decoded))
            convert, count = Converter(self.coding.matrix, self.coding.range, self.has_alpha), 0
            for frame in islice(frames, numbers.start - first, numbers.stop - first):
                count += 1
                yield self._picture(frame, convert)
        if count < len(numbers):
            raise InputError(f"{self.name} has changed, or cannot be searched; export it again")

    def _picture(self, frame: av.VideoFrame, convert: Converter) -> Picture:
        coding, headroom = self.coding, None
        deep = coding.bits > 8 or color_tags.is_hdr(coding.transfer)
        pixels = convert.to_pixels(frame, np.dtype(np.uint16 if deep else np.uint8))
        pixels = upright(pixels, coding.orientation)
        color = np.ascontiguousarray(pixels[..., :3])
        alpha = pixels[..., 3:].copy() if self.has_alpha else None
        if color_tags.is_hdr(coding.transfer):
            color, headroom = hdr.with_headroom(color, coding.transfer)
        return Picture(
            color, alpha, coding.profile, lossy=True, sources=(self.path,), headroom=headroom
        )


def _timing(stamps: list[int | None], last: int, stream: av.VideoStream) -> Timing:
    """AVI gives times in the order of decoding, and a bare stream gives none."""
    times = np.unique([stamp for stamp in stamps if stamp is not None])
    if len(times) < len(stamps) or not stream.time_base:
        return Timing.even(len(stamps), Fraction(stream.guessed_rate or 25))
    last = last or (times[-1] - times[-2] if len(times) > 1 else 1)
    return Timing(Fraction(stream.time_base), np.append(times, times[-1] + last))


def _segment_end(path: Path) -> int:
    """Where a Matroska file says that it ends, or 0 if it was streamed and does not say."""
    with path.open("rb") as file:
        head, _, rest = file.read(256).partition(b"\x18\x53\x80\x67")
    if not rest or not rest[0]:
        return 0
    length = 9 - rest[0].bit_length()  # of an EBML number, whose first 1 bit is only a marker
    unknown = (1 << 7 * length) - 1
    size = int.from_bytes(rest[:length]) & unknown
    return 0 if size == unknown else len(head) + 4 + length + size
