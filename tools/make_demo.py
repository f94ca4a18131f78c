"""Synthesise the demo recording and align it. Needs `pip install piper-tts`."""

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from forensic_l1 import align
from forensic_l1.inputs.audio import RATE_HZ
from forensic_l1.storage import resource

VOICE = "en/en_US/john/medium/en_US-john-medium.onnx"


def main() -> None:
    text, audio, grid = (resource("demo", f"synthetic.{suffix}") for suffix in ("txt", "ogg", "TextGrid"))
    voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", name) for name in (VOICE, f"{VOICE}.json")))
    pause = np.zeros(RATE_HZ * 2 // 5)
    pieces = [pause]
    for sentence in voice.synthesize(text.read_text("utf-8"), SynthesisConfig(length_scale=1.05)):
        pieces += [0.7 * soxr.resample(sentence.audio_float_array, sentence.sample_rate, RATE_HZ), pause]
    samples = np.concatenate(pieces)
    soundfile.write(audio, samples + np.random.default_rng(0).normal(0, 3e-4, len(samples)), RATE_HZ)
    grid.unlink(missing_ok=True)
    align(audio, text, grid)


if __name__ == "__main__":
    main()
