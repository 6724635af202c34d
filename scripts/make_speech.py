"""Synthesise the shipped talkers. Needs: pip install piper-tts huggingface_hub soundfile"""

from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper import PiperVoice

OUT = Path(__file__).parents[1] / "models/rtbeam_models/speech"
PAUSE_SECONDS = 0.3
TALKERS = {
    "talker-1": (
        "en/en_US/ljspeech/medium/en_US-ljspeech-medium",
        "This voice is synthetic, and so is the room around it. "
        "Each microphone hears me at a slightly different moment. "
        "From those tiny gaps, the array works out which way I am. "
        "Point the beam somewhere else, and I should fade into the background. "
        "Bring it back, and every word is sharp again.",
    ),
    "talker-2": (
        "en/en_US/john/medium/en_US-john-medium",
        "I left six boxes of spare cables on the shelf behind the stairs. "
        "The blue ones are too short to reach the far corner. "
        "If the fan keeps rattling, we should move the table closer to the window. "
        "Thursday suits me, as long as we finish before the shops shut. "
        "Who has the key to the cupboard?",
    ),
    "talker-3": (
        "en/en_GB/cori/high/en_GB-cori-high",
        "The ferry was late, so we walked along the harbour wall. "
        "A few gulls followed us, hoping for chips. "
        "By seven the fog had lifted, and we could just see the lighthouse. "
        "Next time I shall bring thicker socks and a flask of tea. "
        "It was a splendid evening all the same.",
    ),
}

for name, (model, text) in TALKERS.items():
    hf_hub_download("rhasspy/piper-voices", f"{model}.onnx.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", f"{model}.onnx"))
    rate = voice.config.sample_rate
    pause = (0, round(PAUSE_SECONDS * rate))
    speech = np.concatenate([np.pad(s.audio_float_array, pause) for s in voice.synthesize(text)])
    with soundfile.SoundFile(OUT / f"{name}.ogg", "w", rate, 1, compression_level=0.3) as file:
        file.title = name
        file.comment = f"Synthetic speech, made with the Piper voice {Path(model).name}"
        file.write(0.7 * speech)
    print(f"{name}: {len(speech) / rate:.1f} s")
