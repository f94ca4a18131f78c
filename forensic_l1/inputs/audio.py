"""Decoding recordings to one channel at the product's sampling rate, on the timeline that a player shows."""

import errno
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from forensic_l1.errors import ChoiceNeeded, InputError
from forensic_l1.inputs import containers, timeline
from forensic_l1.inputs.decoding import Decoder
from forensic_l1.inputs.files import require_file
from forensic_l1.storage import Array

RATE_HZ = 16_000
MAX_DURATION_S = 4 * 3600
MAX_BYTES = 16 * 2**30
SUFFIXES = frozenset(
    ".wav .flac .mp3 .ogg .oga .opus .m4a .aac .amr .awb .gsm .aif .aiff .au .caf .sph .wma .w64 .mp4 .mov "
    ".mkv .webm .avi .3gp .wmv .mpg .ts".split()
)
# Playlist-like demuxers (concat, hls, dash) are absent, so a file cannot name further files or addresses.
_DECODER_OPTIONS = {
    "format_whitelist": "wav,w64,flac,mp3,ogg,mov,aac,amr,gsm,aiff,au,caf,nistsphere,asf,matroska,avi,mpeg,mpegts",
    "protocol_whitelist": "none",
}
_SAME_CHANNEL_CORRELATION = 0.95
_DEAD_CHANNEL_POWER = 1e-3
_MIN_RATE_HZ = 4000
_MAX_SHORTFALL_S = 0.5
# Less than this is a codec's own delay.
_MIN_LATE_START_S = 0.1
_MAX_UNNOTED_PADDING_BYTES = 2**16
# The formats with time stamps, and the longest gap in each. FFmpeg takes more than 10 s in a broadcast for a new clock.
_MAX_GAP_S = dict.fromkeys(("mov", "matroska", "ogg", "asf", "avi", "flac"), np.inf) | {"mpegts": 10, "mpeg": 10}
_FORMATS_THAT_STATE_A_LENGTH = ("flac", "aiff", "au", "nistsphere")


@dataclass(frozen=True)
class Audio:
    """One channel at `RATE_HZ`, with what the file said about itself."""

    samples: Array
    source_rate_hz: int = RATE_HZ
    """The lowest, if the rate changes."""
    codec: str = "pcm"
    channels: int = 1
    tracks: int = 1
    notes: tuple[str, ...] = ()
    """What was filled in or passed over, for the report."""

    @property
    def duration_s(self) -> float:
        return len(self.samples) / RATE_HZ


@dataclass(frozen=True)
class _Header:
    """What a file says about itself and about the chosen track."""

    format: str
    codec: str
    tracks: int
    stated_s: float
    start_s: float | None
    """When the file's first stream starts, if it has several."""


def read_audio(path: Path, *, channel: int | None = None, track: int | None = None, name: str | None = None) -> Audio:
    """Decode `channel` of `track`, both counted from 1.

    With no track there must be only one, and with no channel they must all carry the same sound.
    """
    name = name or path.name
    audio, products = _decode(path, 1 if channel is None else channel, track, name)
    if channel is not None or audio.channels == 1:
        return audio
    power = np.diag(products)
    live = np.flatnonzero(power > _DEAD_CHANNEL_POWER * power.max())
    correlation = products[np.ix_(live, live)] / np.sqrt(np.outer(power[live], power[live]))
    if (np.abs(correlation) < _SAME_CHANNEL_CORRELATION).any():
        choices = ", ".join(str(index + 1) for index in live)
        raise ChoiceNeeded(
            f"{name}: the channels differ and may hold different speakers. Choose a channel (--channel): {choices}."
        )
    return audio if len(live) == 0 or live[0] == 0 else _decode(path, int(live[0]) + 1, track, name)[0]


def list_tracks(path: Path, *, name: str | None = None) -> list[str]:
    """Describe each audio track, without decoding any."""
    require_file(path, max_bytes=MAX_BYTES)
    with _refusing_damage(name or path.name), path.open("rb") as file, _opened(file) as container:
        return [_described(stream) for stream in _tracks(container)]


def _decode(path: Path, channel: int, track: int | None, name: str) -> tuple[Audio, Array]:
    """Return one channel, and the sums of products between all channels."""
    require_file(path, max_bytes=MAX_BYTES)
    decoder = Decoder(channel=max(channel, 1), rate_hz=RATE_HZ)
    with _refusing_damage(name), path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        if containers.is_cut_short(content):
            raise InputError(f"{name}: the file is cut short: it is smaller than its header says. Get a fresh copy.")
        header = _header(file, track, name)
        for part in _parts(file, content, header.format):
            with _opened(part) as container:
                decoder.decode(container, _chosen(container, track, name), max_duration_s=MAX_DURATION_S)
        gaps = _gaps(decoder, header)
        # FLAC numbers its samples, so it has no gaps but the frames that FFmpeg dropped as damaged.
        if gaps and (
            header.format == "flac" or (header.format == "matroska" and containers.matroska_is_damaged(content))
        ):
            raise InputError(f"{name}: the file is damaged at {gaps[0].place_s:.1f} s or later. Get a fresh copy.")
        stated_frames = containers.mp3_stated_frames(content) if header.format == "mp3" else 0
    _check_whole(decoder, header, stated_frames, name)
    channels = max(decoder.products)
    if not 1 <= channel <= channels:
        raise InputError(f"{name}: there is no channel {channel}. Choose from 1 to {channels}.")
    _check_length(decoder.duration_s + sum(gap.length_s for gap in gaps), name)
    samples = timeline.with_silences(decoder.samples, gaps, rate_hz=RATE_HZ)
    audio = Audio(samples, min(decoder.samples_by_rate), header.codec, channels, header.tracks, _notes(decoder, gaps))
    return audio, decoder.products[channels]


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except FloatingPointError as error:
        raise InputError(f"{name}: some samples are not numbers. Get a fresh copy.") from error
    except (av.FFmpegError, ValueError, OSError) as error:
        # A damaged index makes FFmpeg seek to an impossible place. Other system errors are not the file's fault.
        if isinstance(error, OSError) and not isinstance(error, av.FFmpegError) and error.errno != errno.EINVAL:
            raise
        raise InputError(
            f"{name}: the file is damaged or is not audio in a known format. Get a fresh copy, or export it as WAV."
        ) from error


def _opened(file: BinaryIO) -> Any:
    file.seek(0)
    return av.open(file, "r", options=_DECODER_OPTIONS, metadata_errors="ignore")


def _tracks(container: Any) -> list[Any]:
    """Without those that FFmpeg cannot decode, such as the spatial copy that a phone adds to its videos."""
    return [stream for stream in container.streams.audio if stream.codec_context is not None]


def _described(stream: Any) -> str:
    facts = [stream.metadata.get("title"), stream.language, stream.codec.name, f"{stream.rate} Hz", stream.layout.name]
    if stream.duration:
        facts.append(f"{float(stream.duration * stream.time_base):.0f} s")
    if stream.disposition & av.stream.Disposition.default:
        facts.append("played by default")
    return ", ".join(fact for fact in facts if fact and fact != "und")


def _chosen(container: Any, track: int | None, name: str) -> Any:
    tracks = _tracks(container)
    if not tracks:
        raise InputError(f"{name}: the file has no audio track. Choose a recording.")
    if track is None and len(tracks) > 1:
        choices = ", ".join(f"{number} ({_described(stream)})" for number, stream in enumerate(tracks, 1))
        raise ChoiceNeeded(f"{name}: there are several audio tracks. Choose one (--track): {choices}.")
    if track is not None and not 1 <= track <= len(tracks):
        raise InputError(f"{name}: there is no audio track {track}. Choose from 1 to {len(tracks)}.")
    stream = tracks[(track or 1) - 1]
    if stream.rate < _MIN_RATE_HZ:
        raise InputError(f"{name}: {stream.rate} samples a second cannot hold speech. Get the original.")
    return stream


def _header(file: BinaryIO, track: int | None, name: str) -> _Header:
    with _opened(file) as container:
        stream = _chosen(container, track, name)
        kind = container.format.name.partition(",")[0]
        # FFmpeg guesses an AMR file's length from its first frames, which may be silence frames of one byte.
        stated_s = 0 if kind == "amr" else (container.duration or 0) / av.time_base
        _check_length(stated_s, name)
        has_start = len(container.streams) > 1 and container.start_time is not None
        start_s = container.start_time / av.time_base if has_start else None
        return _Header(kind, stream.codec.name, len(_tracks(container)), stated_s, start_s)


def _parts(file: BinaryIO, content: mmap, kind: str) -> Iterator[BinaryIO]:
    """The file in pieces that FFmpeg decodes rightly."""
    starts = containers.ogg_chain_starts(content) if kind == "ogg" else [0]
    if len(starts) > 1:
        yield from (io.BytesIO(content[start:end]) for start, end in zip(starts, [*starts[1:], len(content)]))
    elif kind == "mp3" and (untagged := containers.mp3_without_inner_tags(content)):
        yield io.BytesIO(untagged)
    else:
        yield file


def _check_whole(decoder: Decoder, header: _Header, stated_frames: int, name: str) -> None:
    if len(decoder.samples) == 0:
        raise InputError(f"{name}: the recording is empty. Get a fresh copy.")
    _check_length(decoder.duration_s, name)
    stated_s = header.stated_s if header.format in _FORMATS_THAT_STATE_A_LENGTH else 0
    stated_s = max(stated_s, stated_frames * decoder.duration_s / decoder.frame_count)
    if decoder.duration_s < stated_s - _MAX_SHORTFALL_S:
        raise InputError(
            f"{name}: the file is cut short or damaged: it holds {decoder.duration_s:.1f} s of {stated_s:.1f} s. "
            "Get a fresh copy."
        )
    # The encoder's delay and padding take up to three of the stated frames.
    if decoder.has_inner_padding and decoder.frame_count < stated_frames - 3:
        raise InputError(f"{name}: the file is damaged: zeros have replaced some of its sound. Get a fresh copy.")


def _gaps(decoder: Decoder, header: _Header) -> list[timeline.Gap]:
    if header.format not in _MAX_GAP_S or not decoder.stamps_s:
        return []
    stamps_s, places_s = np.array(decoder.stamps_s), np.array(decoder.places_s)
    gaps = timeline.find_gaps(stamps_s, places_s, max_gap_s=_MAX_GAP_S[header.format])
    late_s = 0 if header.start_s is None else stamps_s[0] - header.start_s
    return [timeline.Gap(0, late_s), *gaps] if _MIN_LATE_START_S < late_s <= _MAX_GAP_S[header.format] else gaps


def _notes(decoder: Decoder, gaps: list[timeline.Gap]) -> tuple[str, ...]:
    notes = [timeline.describe(gaps)] if gaps else []
    if decoder.unsent_s:
        notes.append(f"For {decoder.unsent_s:.2f} s of pauses the file holds silence frames, which have no sound.")
    if len(decoder.samples_by_rate) > 1:
        rates = " and ".join(f"{rate} Hz for {count / rate:.1f} s" for rate, count in decoder.samples_by_rate.items())
        notes.append(f"The sampling rate changes within the file: it is {rates}.")
    if decoder.ignored_bytes > _MAX_UNNOTED_PADDING_BYTES:
        notes.append(f"The file's last {decoder.ignored_bytes:,} bytes hold no sound, and were passed over.")
    return tuple(notes)


def _check_length(duration_s: float, name: str) -> None:
    if duration_s > MAX_DURATION_S:
        raise InputError(f"{name}: the recording is longer than the limit of {MAX_DURATION_S // 3600} hours. Split it.")
