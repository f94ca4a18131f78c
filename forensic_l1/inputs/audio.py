"""Decoding recordings to one channel at the product's sampling rate."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
import soxr

from forensic_l1.errors import ChoiceNeeded, InputError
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
_BLOCK_SAMPLES = 1 << 16


@dataclass(frozen=True)
class Audio:
    """One channel at `RATE_HZ`, with what the file said about itself."""

    samples: Array
    source_rate_hz: int = RATE_HZ
    codec: str = "pcm"
    channels: int = 1

    @property
    def duration_s(self) -> float:
        return len(self.samples) / RATE_HZ


def read_audio(path: Path, *, channel: int | None = None, name: str | None = None) -> Audio:
    """Decode `channel` (counted from 1). `None` accepts only channels that carry the same sound."""
    name = name or path.name
    audio, products = _decode(path, channel or 1, name)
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
    return audio if len(live) == 0 or live[0] == 0 else _decode(path, int(live[0]) + 1, name)[0]


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Any]:
    require_file(path, max_bytes=MAX_BYTES)
    try:
        with path.open("rb") as file, av.open(file, options=_DECODER_OPTIONS, metadata_errors="ignore") as media:
            if not media.streams.audio or media.streams.audio[0].codec_context is None:
                raise InputError(f"{name}: the file has no audio track. Choose a recording.")
            yield media
    except (av.FFmpegError, ValueError) as error:
        raise InputError(
            f"{name}: the file is damaged or is not audio in a known format. Get a fresh copy, or export it as WAV."
        ) from error


def _decode(path: Path, channel: int, name: str) -> tuple[Audio, Array]:
    """Return one channel, and the sums of products between all channels."""
    with _opened(path, name) as container:
        stream = container.streams.audio[0]
        stated_s = (container.duration or 0) / av.time_base
        _check_length(stated_s, name)
        if not 1 <= channel <= stream.channels:
            raise InputError(f"{name}: there is no channel {channel}. Choose from 1 to {stream.channels}.")
        if stream.rate < 4000:
            raise InputError(f"{name}: {stream.rate} samples a second cannot hold speech. Get the original.")
        resampler = soxr.ResampleStream(stream.rate, RATE_HZ, 1, dtype="float32")
        products = np.zeros((stream.channels, stream.channels))
        # A bytearray grows in place, so hours of audio are never held twice.
        decoded = bytearray()
        for block in _blocks(container, stream):
            if not np.isfinite(block).all():
                raise InputError(f"{name}: some samples are not numbers. Get a fresh copy.")
            products += block @ block.T
            decoded += resampler.resample_chunk(np.ascontiguousarray(block[channel - 1])).tobytes()
            _check_length(len(decoded) / 4 / RATE_HZ, name)
        decoded += resampler.resample_chunk(np.zeros(0, np.float32), last=True).tobytes()
        audio = Audio(np.frombuffer(decoded, np.float32), stream.rate, stream.codec.name, stream.channels)
        if len(audio.samples) == 0:
            raise InputError(f"{name}: the recording is empty. Get a fresh copy.")
        # An MP3 states its length only if it has the header that also states its encoder's delay.
        states_length = container.format.name in ("flac", "aiff", "au", "nistsphere") or (
            container.format.name == "mp3" and stream.start_time
        )
        if (states_length and audio.duration_s < stated_s - 0.5) or _riff_is_short(path) or _ogg_is_short(path):
            raise InputError(f"{name}: the file is cut short, after {audio.duration_s:.1f} s. Get a fresh copy.")
        return audio, products


def _riff_is_short(path: Path) -> bool:
    """FFmpeg reads a truncated WAV file without a word. A size near 2 or 4 GB marks one that was streamed."""
    with path.open("rb") as file:
        kind, size = file.read(4), int.from_bytes(file.read(4), "little")
    return kind == b"RIFF" and path.stat().st_size + 4096 < size < 0x7F000000


def _ogg_is_short(path: Path) -> bool:
    """Whether the last page holds less than its header says. A missing end-of-stream mark is allowed."""
    with path.open("rb") as file:
        if file.read(4) != b"OggS":
            return False
        file.seek(max(0, path.stat().st_size - 2**16))
        page = file.read().rpartition(b"OggS")[2]
    return len(page) < 23 or len(page) < 23 + page[22] + sum(page[23 : 23 + page[22]])


def _blocks(container: Any, stream: Any) -> Iterator[Array]:
    """Yield channel-by-sample blocks of floats."""
    converter = av.AudioResampler(format="fltp", rate=stream.rate, frame_size=_BLOCK_SAMPLES)
    for frame in container.decode(stream):
        frame.pts = None
        yield from (block.to_ndarray() for block in converter.resample(frame))
    yield from (block.to_ndarray() for block in converter.resample(None))


def _check_length(duration_s: float, name: str) -> None:
    if duration_s > MAX_DURATION_S:
        raise InputError(f"{name}: the recording is longer than the limit of {MAX_DURATION_S // 3600} hours. Split it.")
