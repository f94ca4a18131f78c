"""Tasks for the signal: its samples and its formant tracks."""

from pathlib import Path

import numpy as np

from forensic_l1.case.folder import Case
from forensic_l1.errors import ChoiceNeeded
from forensic_l1.gui.worker.messages import Sound
from forensic_l1.inputs.audio import RATE_HZ, list_tracks, read_audio
from forensic_l1.measure.acoustics.formants import candidate_settings, formants_at, speaker_ceiling
from forensic_l1.measure.acoustics.spectra import HOP, excerpt
from forensic_l1.measure.signal import Signal
from forensic_l1.parallel import Progress
from forensic_l1.storage import Array, content_key, replacing

_FULL_SCALE = 32_000


def load_sound(progress: Progress, case: Case, number: int) -> Sound | None:
    """Until a track or a channel is chosen, the first is shown."""
    if case.audio_withheld or case.cache is None:
        return None
    progress("Reading the recording", 0)
    recording = case.file.recordings[number]
    case.check(recording.audio)
    source, name, track = case.path(recording.audio), recording.audio.name, recording.track or 1
    try:
        audio = read_audio(source, channel=recording.channel, track=track, name=name)
    except ChoiceNeeded:
        audio = read_audio(source, channel=1, track=track, name=name)
    gain = _FULL_SCALE / max(float(np.abs(audio.samples).max()), 1e-9)
    samples = (audio.samples * gain).astype(np.int16)
    path = case.cache / "sound" / f"{content_key(recording.audio.sha256, track, recording.channel, len(samples))}.npy"
    if not path.exists():
        with replacing(path) as scratch:
            np.save(scratch, samples)
    frames = excerpt(samples, 0, (len(samples) // HOP + 1) * HOP).reshape(-1, HOP)
    return Sound(path, np.abs(frames).max(axis=1), audio.channels, list_tracks(source, name=name))


def formant_track(progress: Progress, samples: Path, start_s: float, end_s: float, ceiling_hz: float | None) -> Array:
    """Rows of time and F1 to F3, where the sound is loud enough. With no ceiling, one is chosen from this stretch."""
    first = max(0, int(start_s * RATE_HZ))
    piece = np.load(samples, mmap_mode="r")[first : int(end_s * RATE_HZ)].astype(np.float32)
    times_s = np.arange(0, len(piece) / RATE_HZ, max(0.008, (end_s - start_s) / 300))
    levels = np.array([excerpt(piece, int(at * RATE_HZ) - 200, int(at * RATE_HZ) + 200).std() for at in times_s])
    times_s = times_s[levels > 0.08 * levels.max(initial=1)]
    if ceiling_hz is None:
        signal = Signal(piece)
        quality = signal.quality(signal.unlabelled())
        ceiling_hz = speaker_ceiling(piece, times_s, narrowband=quality.narrowband)
    setting = candidate_settings(ceiling_hz)[0]
    return np.column_stack([times_s + first / RATE_HZ, formants_at(piece, times_s, [setting])[0, :, :3]])
