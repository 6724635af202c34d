"""Measure a public recogniser's word error rate on the beams: recognise.py SCENES.

The scenes are those of scenes.py. They have no true transcript, so the reference is the same
recogniser's transcript of the dry target. On bad audio it can repeat a phrase over and over, so a
second rate caps each scene's errors at its count of words.

Needs the `bench` extra, and downloads the model.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import jiwer
import numpy as np
import soundfile
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

from rtbeam import offline

BEAMS = "fixed", "adaptive"


def versions(scene):
    """Return the dry target, the first microphone and each beam, all at the same peak level."""
    truth = json.loads(scene.with_suffix(".truth.json").read_text())
    signals = [soundfile.read(scene.with_suffix(".target.flac"))[0], soundfile.read(scene)[0][:, 0]]
    array, steer = scene.parents[1] / "array.json", (truth["azimuth"], truth["elevation"])
    with tempfile.TemporaryDirectory() as scratch:
        for beam in BEAMS:
            offline.enhance(scene, array, out := Path(scratch, "out.wav"), steer=steer, beam=beam)
            signals.append(soundfile.read(out)[0])
    return [0.5 * signal / abs(signal).max() for signal in signals]


def recogniser(name):
    processor = WhisperProcessor.from_pretrained(name)
    model = WhisperForConditionalGeneration.from_pretrained(name)
    logging.set_verbosity_error()

    @torch.inference_mode()
    def transcribe(signals):
        features = processor(signals, sampling_rate=16000, return_tensors="pt").input_features
        # Twelve seconds hold about 45 tokens. The limit bounds a run of repeated words.
        tokens = model.generate(features, language="en", task="transcribe", max_new_tokens=80)
        texts = processor.batch_decode(tokens, skip_special_tokens=True)
        return [processor.tokenizer.normalize(text) for text in texts]

    return transcribe


def errors(reference, heard):
    found = jiwer.process_words(reference, heard)
    return found.substitutions + found.deletions + found.insertions


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path)
    parser.add_argument("--model", default="openai/whisper-base")
    args = parser.parse_args()
    transcribe, totals = recogniser(args.model), defaultdict(lambda: np.zeros(3 + 2 * len(BEAMS)))
    for scene in sorted(args.scenes.glob("*/enhance/*.wav")):
        reference, *others = transcribe(versions(scene))
        words, wrong = len(reference.split()), [errors(reference, heard) for heard in others]
        counts = [words, *wrong, *np.minimum(wrong, words)]
        for group in f"array {scene.parts[-3]}", f"scene {scene.stem.split('-')[0]}", "total":
            totals[group] += counts
    names = "".join(f"{name:>11}" for name in ["microphone", *BEAMS])
    print(f"{'':22}{'word error rate':>33}{'capped':>33}\n{'':16} words{names}{names}")
    for group, (words, *wrong) in sorted(totals.items()):
        print(f"{group:16}{words:6.0f}", *(f"{count / words:10.3f}" for count in wrong))
