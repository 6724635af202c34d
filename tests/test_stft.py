import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtbeam.errors import RtbeamError
from rtbeam.stft import Analysis, Framing, Synthesis

RATES = [8000, 11025, 16000, 22050, 24000, 32000, 44100, 48000, 88200, 96000, 176400, 192000]


@given(st.sampled_from(RATES) | st.integers(8000, 192000), st.lists(st.integers(0, 6000)))
def test_reconstruction_is_exact_at_any_rate_and_for_any_blocks(rate, cuts):
    audio = np.random.default_rng(0).uniform(-1, 1, (6000, 3)).astype(np.float32)
    framing = Framing.at(rate)
    analysis, synthesis = Analysis(framing, 3), Synthesis(framing)
    out = np.concatenate([synthesis.push(analysis.push(b)) for b in np.split(audio, sorted(cuts))])
    assert len(out) > len(audio) - 2 * framing.hop
    np.testing.assert_allclose(out, audio[: len(out)], atol=2e-6)


def test_a_frame_is_the_transform_of_the_latest_samples():
    audio, framing = np.random.default_rng(0).normal(size=(1280, 1)), Framing.at(16000)
    last = Analysis(framing, 1).push(audio.astype(np.float32))[-1, 0]
    expected = np.fft.rfft(audio[-512:, 0] * framing.analysis_window)
    np.testing.assert_allclose(last, expected, atol=1e-4)


def test_a_short_filter_in_the_spectrum_is_a_convolution():
    audio, framing = np.random.default_rng(0).normal(size=(8000, 1)), Framing.at(16000)
    taps = [0.5, 0.3, -0.2, 0.1]
    spectra = Analysis(framing, 1).push(audio.astype(np.float32)) * np.fft.rfft(taps, 512)
    out = Synthesis(framing).push(spectra.astype(np.complex64))[:, 0]
    np.testing.assert_allclose(out, np.convolve(audio[:, 0], taps)[: len(out)], atol=0.02)


@pytest.mark.parametrize("rate", [0, 7999, 192001])
def test_a_rate_out_of_range_is_refused(rate):
    with pytest.raises(RtbeamError, match="8000 to 192000"):
        Framing.at(rate)
