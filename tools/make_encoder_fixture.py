"""Store what `transformers` computes for 30 s of the demo, for the test that our runtime agrees with it.

Needs `pip install torch transformers`.
"""

from pathlib import Path

import numpy as np
import torch
from transformers import WhisperFeatureExtractor, WhisperModel

from forensic_l1.inputs.audio import RATE_HZ, read_audio
from forensic_l1.measure.extractors.encoder import LAYERS
from forensic_l1.measure.extractors.encoder_model import NAME
from forensic_l1.storage import resource

samples = read_audio(resource("demo", "synthetic.ogg")).samples[: 30 * RATE_HZ]
features = WhisperFeatureExtractor()(samples, sampling_rate=RATE_HZ, return_tensors="pt").input_features
with torch.no_grad():
    states = WhisperModel.from_pretrained(NAME).encoder(features, output_hidden_states=True).hidden_states
thinned = np.array([states[layer][0, ::50, ::8].numpy() for layer in LAYERS])
np.save(Path(__file__).parents[1] / "tests" / "stored" / "transformers_states.npy", thinned)
