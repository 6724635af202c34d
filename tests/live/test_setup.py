from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
import soundfile

from rtbeam.errors import RtbeamError
from rtbeam.live import Session, Setup
from rtbeam.run import Files


@pytest.mark.parametrize("field", [field.name for field in fields(Setup)])
def test_every_field_refuses_a_wrong_type_by_name(field):
    with pytest.raises(RtbeamError, match=f"{field}.* must be"):
        Session(Setup(**{"kind": "scene", "name": "demo", field: object()}))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"kind": "devices"}, 'did you mean "device"'),
        ({"name": 3}, "name"),
        ({"rate": "16000"}, "number of hertz"),
        ({"rate": 0}, "0 Hz"),
        ({"loop": "no"}, "True or False"),
    ],
)
def test_a_near_miss_is_refused(options, words):
    with pytest.raises(RtbeamError, match=words):
        Setup(**{"kind": "device", "name": "default", **options})


def test_paths_and_numpy_values_are_taken():
    setup = Setup("file", Path("a.wav"), rate=np.int64(16000), loop=np.True_, steer=np.zeros(2))
    assert setup.name == "a.wav"


def test_a_session_needs_a_setup():
    with pytest.raises(RtbeamError, match="must be a Setup"):
        Session("demo")


def test_a_run_refuses_wrong_types_and_can_then_be_made_rightly(tmp_path):
    soundfile.write(tmp_path / "in.wav", np.zeros((800, 4)), 16000)
    session = Session(Setup("file", tmp_path / "in.wav", "ring4", beam=None, localiser="srp-phat"))
    wrong = [("files", "beam.wav"), ("listen", True), ("seconds", "1"), ("stop", False)]
    for name, value in wrong:
        with pytest.raises(RtbeamError, match=f"{name} must be"):
            session.run(**{name: value})
    with pytest.raises(RtbeamError, match="sinks must be"):
        session.run(Files())
    for field in fields(Files):
        with pytest.raises(RtbeamError, match=f"{field.name} must be"):
            session.run(files=Files(**{field.name: 9000}))
    session.run(files=Files(record=tmp_path / "out.wav"))
    assert soundfile.info(tmp_path / "out.wav").frames == 800
