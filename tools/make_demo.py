"""Synthesise the demo interview, or with `reading` the one-voice recording. Needs `pip install piper-tts`."""

import sys
from functools import cache

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from forensic_l1 import align
from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.storage import resource

SPEAKER = "en/en_US/john/medium/en_US-john-medium.onnx"
INTERVIEWER = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
INTERVIEW = (
    (INTERVIEWER, "This is a made-up interview between two synthetic voices. Could you tell me how your morning went?"),
    (
        SPEAKER,
        "I got up at about seven and walked down to the harbour. The weather was cold, so I bought a cup of coffee "
        "and watched the fishing boats come in.",
    ),
    (INTERVIEWER, "Did you speak to anybody while you were there?"),
    (
        SPEAKER,
        "Only to the man who sells newspapers. He thought that the northern road would be closed for the rest of the "
        "week, because a large tree had fallen across it.",
    ),
    (INTERVIEWER, "And how did you get back home afterwards?"),
    (
        SPEAKER,
        "I took the usual bus as far as the church, and then I cut through the park. My sister was already waiting "
        "at the door with her three children.",
    ),
    (INTERVIEWER, "Thank you. I have no more questions for today."),
)
PAUSE = np.zeros(RATE_HZ * 2 // 5)


@cache
def load_voice(name: str) -> PiperVoice:
    return PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", each) for each in (name, f"{name}.json")))


def recorded(turns: tuple[tuple[str, str], ...]) -> np.ndarray:
    pieces = [PAUSE]
    for voice, text in turns:
        for sentence in load_voice(voice).synthesize(text, SynthesisConfig(length_scale=1.05)):
            pieces += [0.7 * soxr.resample(sentence.audio_float_array, sentence.sample_rate, RATE_HZ), PAUSE]
    samples = np.concatenate(pieces)
    return samples + np.random.default_rng(0).normal(0, 3e-4, len(samples))


def make_reading() -> None:
    text, audio, grid = (resource("demo", f"synthetic.{suffix}") for suffix in ("txt", "ogg", "TextGrid"))
    soundfile.write(audio, recorded(((SPEAKER, text.read_text("utf-8")),)), RATE_HZ)
    grid.unlink(missing_ok=True)
    align(audio, text, grid)


if __name__ == "__main__":
    if sys.argv[1:] == ["reading"]:
        make_reading()
    else:
        soundfile.write(resource("demo", "interview.ogg"), recorded(INTERVIEW), RATE_HZ)
