from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from forensic_l1 import InputError
from forensic_l1.inputs.audio import read_audio
from forensic_l1.measure.extractors import encoder_model
from forensic_l1.measure.extractors.encoder import Encoder


def test_the_runtime_agrees_with_transformers(model, recording):
    """tools/make_encoder_fixture.py wrote the expected states."""
    expected = np.load(Path(__file__).parents[1] / "stored" / "transformers_states.npy")
    states = Encoder(encoder_model.load_weights(model), threads=0).hidden_states(
        read_audio(recording).samples[:480_000]
    )
    np.testing.assert_allclose(np.array(states)[:, ::50, ::8], expected, atol=2e-3)


def test_the_model_installs_from_a_folder(model, tmp_path, monkeypatch):
    monkeypatch.setenv("FORENSIC_L1_MODELS", str(tmp_path))
    assert encoder_model.find_model() is None
    assert encoder_model.install_model(model.parent) == encoder_model.find_model()


def test_other_weights_are_refused(tmp_path):
    save_file({"model.encoder.conv1.bias": np.zeros(768, np.float32)}, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="not the weights"):
        encoder_model.install_model(tmp_path)
