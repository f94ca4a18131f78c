"""From a track's packets to one channel at one rate, through silence frames, padding and changes of format."""

from array import array
from collections import Counter
from collections.abc import Iterator
from typing import Any

import av
import numpy as np
import soxr

from forensic_l1.storage import Array

_BLOCK_SAMPLES = 1 << 16
# Any bytes may happen to decode as an MP3 frame, but not as this many in a row.
_MAX_CHANCE_FRAMES = 10
_AMR_FRAME_S = 0.02
# Bytes in each type of frame, with its header (RFC 4867, 5.3). Those of 6 bytes or fewer hold no speech.
_AMR_FRAME_BYTES = {
    "amr_nb": (13, 14, 16, 18, 20, 21, 27, 32, 6, 0, 0, 0, 0, 0, 0, 1),
    "amr_wb": (18, 24, 33, 37, 41, 47, 51, 59, 61, 6, 0, 0, 0, 0, 1, 1),
}
_AMR_SILENCE_BYTES = 6


class Decoder:
    """Collects the sound of one track, or of several in a row, and what was met on the way."""

    def __init__(self, *, channel: int, rate_hz: int) -> None:
        self.channel, self.rate_hz = channel, rate_hz
        self.duration_s = 0.0
        self.frame_count = 0
        self.samples_by_rate: Counter[int] = Counter()
        self.products: dict[int, Array] = {}
        """For each number of channels that was met, the sums of products between them."""
        self.stamps_s, self.places_s = array("d"), array("d")
        """The frames' time stamps, and where those frames start in the decoded sound."""
        self.unsent_s = 0.0
        """How much of the track is silence frames."""
        self.ignored_bytes = 0
        self.has_inner_padding = False
        # A bytearray grows in place, so hours of audio are never held twice.
        self._decoded = bytearray()
        self._form: tuple[int, str, str] | None = None

    def decode(self, container: Any, stream: Any, *, max_duration_s: float) -> None:
        """Stops once past `max_duration_s`. Raises FFmpeg's errors, and ValueError, for damage."""
        for frame in self._frames(container, stream):
            if frame.pts is not None:
                self.stamps_s.append(frame.pts * stream.time_base.numerator / stream.time_base.denominator)
                self.places_s.append(self.duration_s)
            self._add(frame)
            if self.duration_s > max_duration_s:
                break
        self._flush()

    @property
    def samples(self) -> Array:
        return np.frombuffer(self._decoded, np.float32)

    def _frames(self, container: Any, stream: Any) -> Iterator[Any]:
        packets = container.demux(stream)
        if container.format.name == "mp3":
            yield from self._mp3_frames(packets)
            return
        amr_sizes = _AMR_FRAME_BYTES.get(stream.codec.canonical_name)
        for packet in packets:
            yield from self._amr_frames(packet, stream, amr_sizes) if amr_sizes else packet.decode()

    def _mp3_frames(self, packets: Iterator[Any]) -> Iterator[Any]:
        """The sound ends at the first bytes that cannot be decoded, unless more sound follows them."""
        run = 0
        for packet in packets:
            try:
                frames = packet.decode()
            except av.FFmpegError:
                self.ignored_bytes += packet.size if self.frame_count else 0
                run = 0
                continue
            if not self.ignored_bytes:
                self.has_inner_padding |= bool(frames and packet.size and memoryview(packet)[0] == 0)
                yield from frames
                continue
            self.ignored_bytes += packet.size
            run += len(frames)
            if run > _MAX_CHANCE_FRAMES:
                raise ValueError("sound follows bytes that cannot be decoded")

    def _amr_frames(self, packet: Any, stream: Any, sizes: tuple[int, ...]) -> Iterator[Any]:
        """FFmpeg's decoders reject silence frames, and with them the speech in the same packet."""
        content, pts = bytes(packet), packet.pts
        place = 0
        while place < len(content):
            size = sizes[content[place] >> 3 & 15]
            if not size:
                raise ValueError("an AMR frame of no known type")
            if size > _AMR_SILENCE_BYTES:
                frames = stream.codec_context.decode(av.Packet(content[place : place + size]))
            else:
                silence = np.zeros((1, round(_AMR_FRAME_S * stream.rate)), np.float32)
                frames = [av.AudioFrame.from_ndarray(silence, "fltp", "mono")]
                frames[0].sample_rate = stream.rate
                self.unsent_s += _AMR_FRAME_S
            for frame in frames:
                frame.pts, pts = pts, None
                yield frame
            place += size

    def _add(self, frame: Any) -> None:
        form = (frame.sample_rate, frame.layout.name, frame.format.name)
        if form != self._form:
            self._flush()
            self._form = form
            self._converter = av.AudioResampler(format="fltp", rate=frame.sample_rate, frame_size=_BLOCK_SAMPLES)
            self._resampler = soxr.ResampleStream(frame.sample_rate, self.rate_hz, 1, dtype="float32")
        self.frame_count += 1
        self.duration_s += frame.samples / frame.sample_rate
        self.samples_by_rate[frame.sample_rate] += frame.samples
        frame.pts = None
        self._convert(frame)

    def _convert(self, frame: Any) -> None:
        for converted in self._converter.resample(frame):
            block = converted.to_ndarray()
            if not np.isfinite(block).all():
                raise FloatingPointError
            channels = len(block)
            self.products[channels] = self.products.get(channels, np.zeros((channels, channels))) + block @ block.T
            # Where a stereo stream falls back to mono, that is the sound of both channels.
            chosen = np.ascontiguousarray(block[min(self.channel, channels) - 1])
            self._decoded += self._resampler.resample_chunk(chosen).tobytes()

    def _flush(self) -> None:
        if self._form is not None:
            self._convert(None)
            self._decoded += self._resampler.resample_chunk(np.zeros(0, np.float32), last=True).tobytes()
        self._form = None
