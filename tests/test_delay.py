"""`Pipeline.delay`, and what the low-latency mode keeps."""

import numpy as np
import pytest
import soundfile
import soxr

from physics import decibels, hiss, plane_wave
from rtbeam import array
from rtbeam.pipeline import Pipeline
from rtbeam.stft import Framing
from running import process, rtbeam, voice

RING = array.load("ring8")
ODD_RATE = 13125  # its hop is 105 samples, so the beams' frames drift against the tracker's


def two_talkers(rate):
    """Return the microphones and the dry voices, of which the second starts after a second."""
    late = np.r_[np.zeros(16000), voice(2, 1.5)]
    voices = [soxr.resample(dry, 16000, rate) for dry in (voice(1, 2.5), late)]
    audio = plane_wave(RING, voices[0], rate, 40, 15) + plane_wave(RING, voices[1], rate, 200, 15)
    return audio + np.random.default_rng(0).normal(0, 1e-4, audio.shape), voices


@pytest.mark.parametrize("rate", [8000, ODD_RATE, 16000, 22050, 44100, 96000])
@pytest.mark.parametrize(("low_latency", "limit"), [(False, 0.024), (True, 0.012)])
def test_an_impulse_fed_a_sample_at_a_time_comes_out_within_the_delay(rate, low_latency, limit):
    pipeline = Pipeline(RING, rate, steer=(0, 90), low_latency=low_latency)
    hop = pipeline.framing.hop
    audio, places = np.zeros((8 * hop, 8), np.float32), [hop, 3 * hop - 1, 4 * hop + hop // 2]
    audio[places] = 1
    parts = [pipeline.process(sample[None]).beam for sample in audio]
    beam, fed = np.concatenate(parts), np.repeat(np.arange(len(parts)) + 1, list(map(len, parts)))
    assert [at - 20 + abs(beam[at - 20 : at + 20]).argmax() for at in places] == places
    waits = (fed - np.arange(len(beam))) / rate
    # The last third of the delay is for computing.
    assert waits.max() == pytest.approx(2 / 3 * pipeline.delay)
    assert pipeline.delay <= limit


def test_the_delay_is_at_most_12_ms_at_every_rate():
    assert all(3000 * Framing.at(rate).halved().hop <= 12 * rate for rate in range(8000, 96001, 25))


@pytest.mark.parametrize("rate", [16000, ODD_RATE])
def test_beam_and_streams_line_up_and_do_not_depend_on_block_size(rate):
    audio, voices = two_talkers(rate)

    def run(cuts):
        pipeline = Pipeline(RING, rate, separate="adaptive", low_latency=True)
        outputs = [*map(pipeline.process, np.split(audio, cuts)), pipeline.flush()]
        sounds = np.zeros((3, len(audio)))
        sounds[0] = np.concatenate([output.beam for output in outputs])
        for piece in (piece for output in outputs for piece in output.pieces):
            sounds[piece.id, piece.start :][: len(piece.audio)] += piece.audio
        return sounds

    whole = run([])
    for stream, dry in zip(whole[1:], voices, strict=True):
        assert decibels(stream - dry, dry) < -10
    for cuts in range(0, len(audio), 37), np.sort(np.random.default_rng(0).choice(len(audio), 30)):
        np.testing.assert_allclose(run(cuts), whole, atol=1e-4)


@pytest.mark.parametrize("rate", [16000, ODD_RATE])
def test_the_tracks_are_the_same_in_both_modes(rate):
    audio = two_talkers(rate)[0]
    usual, quick = (process(RING, audio, rate, low_latency=low)[1] for low in (False, True))
    assert len(usual[-1].sources) == 2
    assert [(s.time, s.sources) for s in usual] == [(s.time, s.sources) for s in quick]


@pytest.mark.parametrize("rate", [8000, 44100])
@pytest.mark.parametrize(
    ("name", "beam"), [("ring8", "fixed"), ("line4", "delay-and-sum"), ("bank8", "default")]
)
def test_a_fixed_beam_passes_its_look_direction_unchanged(name, beam, rate):
    mics, wave = array.load(name), hiss(1, rate, band=(0, 0.48 * rate))
    audio = plane_wave(mics, wave, rate, 130)
    out = process(mics, audio, rate, beam=beam, steer=130, low_latency=True)[0]
    assert decibels(out - wave, wave) < -30


@pytest.mark.parametrize("command", ["enhance", "separate"])
def test_the_commands_take_the_option(tmp_path, command):
    audio = two_talkers(16000)[0].astype(np.float32)
    soundfile.write(tmp_path / "in.wav", audio, 16000, "FLOAT")
    out = "out.wav" if command == "enhance" else "out"
    rtbeam(command, "in.wav", "--array", "ring8", "--low-latency", "--out", out, cwd=tmp_path)
    output = Pipeline(RING, 16000, separate="adaptive", low_latency=True).process(audio)
    first = np.concatenate([piece.audio for piece in output.pieces if piece.id == 1])
    file, expected = (out, output.beam) if command == "enhance" else ("out/source-1.wav", first)
    written = soundfile.read(tmp_path / file, len(expected))[0]
    np.testing.assert_allclose(written, expected, atol=1e-4)


def test_the_adaptive_beam_passes_a_talker_in_free_field():
    speech = voice(2, 4)
    audio = plane_wave(RING, speech, 16000, 70, 20)
    out = process(RING, audio, steer=(70, 20), low_latency=True)[0]
    assert abs(decibels(out, speech)) < 1
    assert decibels(out - speech, speech) < -15
