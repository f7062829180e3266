"""Writing video files, through PyAV: in parts, which are then joined with the sound."""

import heapq
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
import numpy as np
from av.container import OutputContainer

from likewise.arrays import Pixels, Shape, to_depth
from likewise.defaults import Metadata
from likewise.errors import Loss, OutputError
from likewise.image import color_tags, hdr
from likewise.image.alpha import opacity_of
from likewise.image.color import with_channels
from likewise.image.picture import Picture, as_stored
from likewise.image.profiles import in_space
from likewise.image.resample import resize
from likewise.runtime.memory import check_memory
from likewise.video.files.footage import Footage
from likewise.video.files.movie import Coding, Movie, usual_matrix
from likewise.video.files.ycbcr import FULL, RGB, UNSPECIFIED, Converter

_MUXERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
# With no B-frames, frames are stored in the order shown, and parts can simply be put end to end.
_OPTIONS = {
    "libx264": {"crf": "16", "preset": "superfast", "bf": "0", "x264-params": "stitchable=1"},
    "libx265": {"crf": "16", "preset": "superfast", "x265-params": "bframes=0:log-level=none"},
    "libvpx-vp9": {"crf": "18", "b": "0", "cpu-used": "5", "row-mt": "1", "auto-alt-ref": "0"},
    "prores_ks": {"flags": "+qscale", "global_quality": str(4 * 118)},  # 4, in FFmpeg's lambda
    "ffv1": {"level": "3"},
}
_LOSSLESS = "ffv1", "huffyuv", "ffvhuff", "utvideo", "rawvideo", "png", "qtrle"
_HARMLESS_TAGS = "title", "copyright", "creation_time", "language", "timecode", "date"
_CLOCKED = "mpegts", "mpeg"
_LONGEST_SIDE, _SMALLEST_HEVC = 16_384, 16


@dataclass(frozen=True)
class Encoding:
    muxer: str
    encoder: str
    format: str
    has_alpha: bool
    coding: Coding
    shape: Shape
    """As stored, which may be on its side."""
    rate: Fraction
    losses: tuple[Loss, ...]

    @classmethod
    def of(cls, path: Path, footage: Footage, shape: Shape, alpha: bool) -> Self:
        """The nearest to the footage's own that a file of this name can hold."""
        if isinstance(footage, Movie):
            coding = footage.coding
            turn = -1 if coding.orientation >= 5 else 1
            shape, was = (shape[::turn][0], shape[::turn][1]), footage.shape[::turn]
            # An untagged video that grows would be read with another matrix.
            grown = usual_matrix(shape) != usual_matrix((was[0], was[1]))
            coding = replace(coding, is_tagged=coding.is_tagged or grown)
        else:
            first = next(footage.read(footage.numbers[:1]))
            coding = Coding(bits=8 * first.color.itemsize)
        if max(shape) > _LONGEST_SIDE:
            raise OutputError(f"{path} cannot hold {shape[1]}x{shape[0]} pixels; name a folder")
        muxer, chroma, losses = _MUXERS[path.suffix.lower()], coding.chroma, list[str]()
        bits = 10 if coding.bits > 8 else 8
        if muxer == "mov" and (alpha or coding.codec == "prores"):
            encoder, bits, chroma = "prores_ks", 10, "444" if alpha or chroma == "444" else "422"
        elif muxer == "matroska" and (alpha or coding.codec in _LOSSLESS):
            encoder, bits = "ffv1", 16 if coding.bits > 10 else bits
        elif muxer == "webm":
            encoder, bits, chroma = "libvpx-vp9", 8 if alpha else bits, "420"
        elif alpha:
            raise OutputError(f"{path} cannot hold transparency; use .mov, .mkv, .webm or a folder")
        else:
            hevc = bits > 8 and min(shape) >= _SMALLEST_HEVC
            encoder = "libx265" if hevc else "libx264"
            chroma = chroma if coding.codec in ("h264", "hevc") else "420"
            if shape[1] % 2 or (shape[0] % 2 and chroma == "420"):
                chroma = "444"
                losses.append("an odd size needs 4:4:4 colour, which some players cannot show")
        if bits < coding.bits:
            losses.append(f"it has {bits} bits; a folder of PNG or TIFF frames keeps {coding.bits}")
        format = f"yuv{'a' * alpha}{chroma}p" + (f"{bits}le" if bits > 8 else "")
        if encoder == "ffv1" and coding.is_rgb:
            format = (("bgr0", "bgra"), (f"gbrp{bits}le", f"gbrap{bits}le"))[bits > 8][alpha]
            coding = replace(coding, matrix=RGB, range=FULL)
        if abs(float(coding.aspect or 1) - 1) > 0.005 and encoder in ("ffv1", "libvpx-vp9"):
            losses.append(f"its pixel aspect of {coding.aspect} is lost; .mp4 or .mov keeps it")
        notices = tuple(Loss(f"{path}: {loss}") for loss in losses)
        rate = footage.timing.rate.limit_denominator(1001)
        return cls(muxer, encoder, format, alpha, coding, shape, rate or Fraction(1), notices)

    @contextmanager
    def part(self, path: Path, workers: int) -> Iterator[Callable[[Picture], None]]:
        """A function that adds a frame to a part."""
        convert = Converter(self.coding.matrix, self.coding.range, self.has_alpha)
        with _writing(path, "matroska") as file:
            options = dict(_OPTIONS[self.encoder])
            if self.encoder == "prores_ks":
                options["profile"] = "4444" if "444" in self.format else "hq"
            stream: Any = file.add_stream(self.encoder, self.rate, options)
            context, count = stream.codec_context, 0
            context.height, context.width = self.shape
            context.pix_fmt, context.thread_count = self.format, workers
            context.thread_type, context.gop_size = "AUTO", 250
            self._tag(context)

            def add(picture: Picture) -> None:
                nonlocal count
                frame = convert.to_frame(self._pixels(picture), self.format)
                # ProRes takes its tags from each frame.
                frame.colorspace = context.colorspace
                frame.color_primaries, frame.color_trc = context.color_primaries, context.color_trc
                frame.pts, frame.time_base, count = count, 1 / self.rate, count + 1
                file.mux(stream.encode(frame))

            yield add
            file.mux(stream.encode())

    def _tag(self, context: Any) -> None:
        coding = self.coding
        context.colorspace = coding.matrix if coding.is_tagged else UNSPECIFIED
        context.color_range = coding.range
        context.color_primaries, context.color_trc = coding.primaries, coding.transfer
        if coding.aspect:
            context.sample_aspect_ratio = coding.aspect

    def _pixels(self, picture: Picture) -> Pixels:
        coding, alpha = self.coding, self.has_alpha
        color = with_channels(in_space(picture, coding.profile).color, 3)
        color = color if color.dtype == np.uint8 else to_depth(color, np.dtype(np.uint16))
        if picture.headroom is not None and color_tags.is_hdr(coding.transfer):
            color = hdr.restored(color, resize(picture.headroom, picture.shape), coding.transfer)
        if alpha:
            color = np.concatenate([color, to_depth(opacity_of(picture), color.dtype)], 2)
        return np.ascontiguousarray(as_stored(color, coding.orientation))

    def join(
        self, parts: Sequence[Path], footage: Footage, keep: Metadata, path: Path
    ) -> list[str]:
        """Write the whole file, with the footage's times and sound. Returns what was lost."""
        with ExitStack() as stack:
            source = stack.enter_context(footage.opened()) if isinstance(footage, Movie) else None
            file = stack.enter_context(_writing(path, self.muxer))
            with av.open(f"file:{parts[0]}", format="matroska") as first:
                video: Any = file.add_stream_from_template(first.streams.video[0], opaque=True)
            video.time_base = footage.timing.unit
            video.set_display_matrix(self.coding.display)
            self._tag(video.codec_context)
            if self.encoder == "libx265" and self.muxer != "matroska":
                video.codec_context.codec_tag = "hvc1"  # Apple's players open no other
            if self.encoder == "prores_ks":
                video.codec_context.codec_tag = "ap4h" if "444" in self.format else "apch"
            if self.encoder == "libvpx-vp9" and self.has_alpha:
                video.metadata["alpha_mode"] = "1"
            tracks, losses = [_pictures(parts, footage, video)], list[str]()
            if source:
                tracks.append(_others(source, file, keep, losses))
                _copy_tags(source, file, keep, losses)
            # A broadcast stream's clock starts anywhere, which in another file is a blank lead.
            lead = source.start_time if source and source.format.name in _CLOCKED else None
            for packet in heapq.merge(*tracks, key=lambda p: p.dts * p.time_base):
                shift = round(Fraction(lead or 0, av.time_base) / packet.time_base)
                packet.pts = (packet.dts if packet.pts is None else packet.pts) - shift
                packet.dts -= shift
                file.mux(packet)
        return losses


@contextmanager
def _writing(path: Path, muxer: str) -> Iterator[OutputContainer]:
    options = {"movflags": "+faststart"} if muxer in ("mp4", "mov") else {}
    try:
        with av.open(f"file:{path}", "w", format=muxer, container_options=options) as file:
            yield file
    except av.FFmpegError as error:
        check_memory(error)
        raise OutputError(error.strerror) from error


def _pictures(parts: Sequence[Path], footage: Footage, video: av.VideoStream) -> Iterator[Any]:
    times, number = footage.timing.times, 0
    for part in parts:
        with av.open(f"file:{part}", format="matroska") as file:
            for packet in (packet for packet in file.demux() if packet.size):
                packet.stream, packet.time_base = video, footage.timing.unit
                packet.pts = packet.dts = int(times[number])
                packet.duration, number = int(times[number + 1] - times[number]), number + 1
                yield packet
    if number != len(footage.numbers):
        raise OutputError("its unfinished parts are damaged; start again with --force")


def _others(source: Any, file: Any, keep: Metadata, losses: list[str]) -> Iterator[Any]:
    """Sound and subtitles, as they are if the file can hold them. Streams are added at once."""
    copied, encoded = {}, {}
    for stream in (*source.streams.audio, *source.streams.subtitles):
        codec = stream.codec_context and stream.codec_context.codec.canonical_name
        # Few players take uncompressed sound in an MP4.
        if codec and _holds(file, stream) and (file.format.name, codec[:3]) != ("mp4", "pcm"):
            made = copied[stream.index] = file.add_stream_from_template(stream)
        elif codec and stream.type == "audio":
            encoder, channels = "libopus" if file.format.name == "webm" else "aac", stream.channels
            made = encoded[stream.index] = file.add_stream(encoder, 48_000, layout=f"{channels}c")
            made.bit_rate = 96_000 * channels
            losses.append(f"it cannot hold {codec} sound, so that is compressed anew")
        else:
            losses.append(f"its {codec or 'unknown'} {stream.type} track is left out")
            continue
        _copy_tags(stream, made, keep, losses)

    def packets() -> Iterator[Any]:
        streams = [source.streams[index] for index in copied | encoded]
        for packet in source.demux(streams) if streams else ():
            if encoder := encoded.get(packet.stream.index):
                for frame in packet.decode():
                    yield from encoder.encode(frame)
            elif packet.size and packet.dts is not None:
                packet.stream = copied[packet.stream.index]
                yield packet
        for encoder in encoded.values():
            yield from encoder.encode()

    return packets()


def _holds(file: Any, stream: Any) -> bool:
    """By a trial, since FFmpeg lists more codecs for a container than it will write."""
    try:
        with av.open(io.BytesIO(), "w", format=file.format.name) as trial:
            trial.add_stream_from_template(stream)
            trial.start_encoding()
    except (av.FFmpegError, ValueError):
        return False
    return True


def _copy_tags(source: Any, made: Any, keep: Metadata, losses: list[str]) -> None:
    for name, value in source.metadata.items():
        if keep == "all" or (keep == "safe" and name.lower() in _HARMLESS_TAGS):
            made.metadata[name] = value
        elif keep == "safe" and "location" in name.lower():
            losses.append("its location is left out; --metadata all keeps it")
