"""Every sample is read, and nothing else, whatever length a header states."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rtbeam.audio.recording import open_recording
from rtbeam.errors import RtbeamError

SHORTS = np.random.default_rng(0).integers(-(2**15), 2**15, (1001, 3))
AUDIO = (SHORTS / 2**15).astype("f4")
GUID = bytes.fromhex("f3acd3118cd100c04f8edb8a")
FLOAT_GUID = bytes.fromhex("0300000000001000800000aa00389b71")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def check(pipe):
    def from_a_file_and_a_pipe(content, audio=AUDIO, step=4096):
        Path("take").write_bytes(content)
        pipe(content, step)
        for source in open_recording("-"), open_recording("take"):
            np.testing.assert_array_equal(np.concatenate(list(source.blocks())), audio)
        assert source.samples == len(audio)
        np.testing.assert_array_equal(np.concatenate(list(source.blocks_from(700))), audio[700:])

    return from_a_file_and_a_pipe


def encoded(form, subtype="PCM_16", endian=None, audio=AUDIO):
    soundfile.write(file := io.BytesIO(), audio, 16000, subtype, endian, form)
    return file.getvalue()


def chunk(form, name, body):
    if form == "W64":
        return name + GUID + struct.pack("<Q", 24 + len(body)) + body + bytes(-len(body) % 8)
    if form == "CAF":
        return name + struct.pack(">Q", len(body)) + body
    size = struct.pack(">I" if form == "AIFF" else "<I", len(body))
    return name + size + body + bytes(len(body) % 2)


def restated(form, content, size):
    """Return a file whose header states this many bytes of samples."""
    name, offset, code, extra = {
        "RF64": (b"ds64", 16, "<Q", 0),
        "W64": (b"data", 16, "<Q", 24),
        "AIFF": (b"SSND", 4, ">I", 8),
        "CAF": (b"data", 4, ">Q", 4),
    }.get(form, (b"data", 4, "<I", 0))
    changed, most = bytearray(content), 256 ** struct.calcsize(code) - 1
    struct.pack_into(code, changed, content.index(name) + offset, min(size + extra, most))
    return bytes(changed)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100)
@given(
    st.sampled_from(["WAV", "WAVEX", "RF64", "W64", "AIFF", "CAF"]),
    st.sampled_from(["PCM_16", "PCM_24", "FLOAT"]),
    st.integers(1, 3),
    st.sampled_from([None, 0, 2**31 - 1, 0x7FFFF000, 2**32 - 1, 2**64 - 1]) | st.integers(1, 1900),
    st.lists(st.tuples(st.sampled_from([b"LIST", b"id3 ", b"iXML", b"cue "]), st.binary())),
    st.integers(29, 5000),
)
def test_samples_end_where_the_tags_begin(check, form, subtype, channels, size, tags, step):
    audio = AUDIO[:, :channels]
    content = encoded(form, subtype, audio=audio)
    if form == "CAF" and subtype == "PCM_24" and channels % 2:
        content = content[:-1]  # libsndfile pads, which CAF does not
    if form == "W64":
        audio = audio[:1000]  # so that padding cannot be taken for samples
        content = encoded(form, subtype, audio=audio)
    content = content if size is None else restated(form, content, size)
    check(content + b"".join(chunk(form, *tag) for tag in tags), audio, step)


@pytest.mark.parametrize(
    "after",
    [chunk("WAV", b"odd?", b"x" * 99) * 2, b"TAG" + b"x" * 125, b"ID3\4" + b"x" * 99, bytes(512)],
    ids=["unknown chunks", "ID3v1", "ID3v2", "padding"],
)
def test_whatever_follows_a_true_length_is_no_audio(check, caplog, after):
    check(encoded("WAV") + after)
    assert not caplog.messages


@pytest.mark.parametrize("name", [b"LIST", b"RIFF", b"id3 "])
def test_samples_that_spell_a_chunks_name_are_samples(check, name):
    shorts = SHORTS.astype("<i2")
    shorts[500:502].flat[:4] = np.frombuffer(name + struct.pack("<I", 40), "<i2")
    audio = (shorts / 2**15).astype("f4")
    check(restated("WAV", encoded("WAV", audio=audio), 0), audio)


@pytest.mark.parametrize("notes", [b" " * 6001 + b"\0", b"data" * 500_000 + b" "])
def test_an_unfinished_file_is_read_after_long_notes_padded_or_not(check, notes):
    content = restated("WAV", encoded("WAV"), 0)
    notes = b"iXML" + struct.pack("<I", len(notes.rstrip(b"\0"))) + notes
    check(content[:36] + notes + content[36:])


def test_a_stream_goes_on_after_a_repeated_header(check):
    check(encoded("WAV", audio=AUDIO[:400]) + encoded("WAV", audio=AUDIO[400:]))
    with pytest.raises(RtbeamError, match="different formats"):
        check(encoded("WAV") + encoded("WAV", "FLOAT"))


def test_extensible_floats_in_w64_are_floats(check):
    form = struct.pack("<HHIIHHHHI", 0xFFFE, 3, 16000, 192000, 12, 32, 22, 32, 0) + FLOAT_GUID
    start = encoded("W64")[:40]
    check(start + chunk("W64", b"fmt ", form) + chunk("W64", b"data", AUDIO.tobytes()))


@pytest.mark.parametrize("form", ["WAV", "AIFF", "CAF"])
def test_every_encoding_gives_what_libsndfile_gives(check, form):
    fine = np.random.default_rng(1).uniform(-1, 1, AUDIO.shape)
    for subtype in "PCM_U8", "PCM_S8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE":
        for endian in "FILE", "LITTLE":
            if soundfile.check_format(form, subtype, endian):
                content = encoded(form, subtype, endian, fine[:1000])
                check(content, soundfile.read(io.BytesIO(content), dtype="float32")[0])


def test_a_length_that_wrapped_at_4_gib_is_read_past(caplog):
    silence = 2**32 // 6 + 5000
    start = restated("WAV", encoded("WAV"), (6 * (silence + len(AUDIO))) % 2**32)[:44]
    with Path("long.wav").open("wb") as file:  # a sparse file
        file.write(start)
        file.seek(44 + 6 * silence)
        file.write(SHORTS.astype("<i2").tobytes() + chunk("WAV", b"odd?", b"x" * 100))
    source = open_recording("long.wav")
    np.testing.assert_array_equal(np.concatenate(list(source.blocks_from(silence))), AUDIO)
    assert not caplog.messages


def test_compressed_samples_past_a_stale_length_are_not_lost_in_silence():
    Path("take.wav").write_bytes(restated("WAV", encoded("WAV", "ULAW"), 300))
    with pytest.raises(RtbeamError, match="past the length"):
        open_recording("take.wav")


@pytest.mark.parametrize(("kind", "at", "stale"), [("FLAC", 22, 1000), ("AU", 8, 6000)])
def test_a_stale_length_hides_nothing_in_flac_or_au(kind, at, stale):
    content = bytearray(encoded(kind, audio=(audio := np.tile(AUDIO, (20, 1)))))
    struct.pack_into(">I", content, at, stale)
    Path("take").write_bytes(content)
    np.testing.assert_allclose(np.vstack([*open_recording("take").blocks()]), audio, atol=1e-4)


def test_chained_ogg_streams_are_read_to_the_last():
    stereo = np.tile(AUDIO[:, :2], (16, 1)) / 4
    Path("take").write_bytes(b"".join(encoded("OGG", "VORBIS", audio=stereo) for _ in range(2)))
    assert sum(map(len, open_recording("take").blocks())) == pytest.approx(2 * len(stereo), abs=999)
