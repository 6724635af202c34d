import contextlib
import io
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rtbeam.audio.file import FileSource
from rtbeam.audio.pcm import Pcm
from rtbeam.audio.recording import Recording, open_recording, recordings
from rtbeam.errors import RtbeamError
from rtbeam.naming import beam_paths, result_names

SHORTS = np.random.default_rng(0).integers(-(2**14), 2**14, (50000, 3)).astype("<i2")
AUDIO = (SHORTS / 2**15).astype("f4")
reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(named, raw=None):
    return np.concatenate(list(open_recording(named, raw).blocks()))


def encoded(form, subtype=None, audio=AUDIO):
    soundfile.write(file := io.BytesIO(), audio, 16000, subtype, format=form)
    return file.getvalue()


def header(size, frame=6, bits=16):
    form = struct.pack("<IHHIIHH", 16, 1, 3, 16000, 16000 * frame, frame, bits)
    riff = struct.pack("<I", min(size + 36, 2**32 - 1))
    return b"RIFF" + riff + b"WAVEfmt " + form + b"data" + struct.pack("<I", size)


@pytest.mark.parametrize("form", ["WAV", "WAVEX", "RF64", "W64", "AIFF", "AU", "FLAC", "OGG"])
def test_a_file_that_is_cut_off_is_read_as_far_as_it_goes_with_a_warning(form, caplog):
    Path("take").write_bytes(content := encoded(form))
    whole = read("take")
    assert (len(whole), caplog.messages) == (len(AUDIO), [])
    Path("take").write_bytes(content[: len(content) * 4 // 5])
    part = read("take")
    assert 0.6 < len(part) / len(whole) < 0.801
    np.testing.assert_array_equal(part, whole[: len(part)])
    (warning,) = caplog.messages
    assert warning.startswith(f"take is cut off after {len(part) / 16000:.2f} s")


@reusing_fixtures
@given(st.sampled_from(["WAV", "RF64", "FLAC"]), st.floats(0, 1, exclude_max=True))
def test_a_cut_anywhere_gives_the_start_and_a_warning_or_an_error(caplog, form, share):
    content = encoded(form)
    Path("take").write_bytes(content[: int(share * len(content))])
    caplog.clear()
    if share < 0.1:
        with contextlib.suppress(RtbeamError):
            read("take")
        return
    part = read("take")
    assert len(part) > share * len(AUDIO) - 4200  # FLAC's frames hold 4096 samples
    np.testing.assert_array_equal(part, AUDIO[: len(part)])
    assert len(caplog.messages) == 1


def test_a_wav_file_whose_header_was_never_finished_is_read_to_its_end(caplog):
    Path("take.wav").write_bytes(header(0) + SHORTS.tobytes())
    np.testing.assert_array_equal(read("take.wav"), AUDIO)
    assert "cut off" in caplog.text


def test_a_flac_file_that_states_no_length_is_read_whole(caplog):
    content = bytearray(encoded("FLAC"))
    content[22:26] = bytes(4)
    Path("take.flac").write_bytes(content)
    np.testing.assert_array_equal(read("take.flac"), AUDIO)
    assert not caplog.messages


@reusing_fixtures
@given(
    st.sampled_from(
        [
            ("S16_LE", "<i2", 2**15),
            ("s32be", ">i4", 2**31),
            ("f32le", "<f4", 1),
            ("f64be", ">f8", 1),
        ]
    ),
    st.integers(1, 3),
    st.integers(1, 300),
    st.booleans(),
)
def test_raw_samples_do_not_depend_on_how_they_arrive(pipe, caplog, kind, channels, step, is_cut):
    name, dtype, scale = kind
    audio, raw = AUDIO[:100, :channels], f"{name},16000,{channels}"
    content = (audio * scale).astype(dtype).tobytes() + b"\1" * is_cut
    Path("take.raw").write_bytes(content)
    pipe(content, step)
    caplog.clear()
    for named in "-", "take.raw":
        np.testing.assert_array_equal(read(named, raw), audio)
    assert len(caplog.messages) == 2 * is_cut


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
def test_a_wav_stream_with_a_placeholder_length_has_no_end_but_its_own(pipe, caplog, size):
    pipe(header(size) + SHORTS.tobytes())
    source = open_recording("-")
    assert (source.rate, source.channels, source.samples) == (16000, 3, None)
    np.testing.assert_array_equal(np.concatenate(list(source.blocks())), AUDIO)
    assert not caplog.messages


@pytest.mark.parametrize(("form", "subtype"), [("WAV", "FLOAT"), ("WAVEX", "PCM_24")])
def test_a_wav_stream_with_a_true_length_ends_before_its_tags(pipe, form, subtype):
    pipe(encoded(form, subtype) + b"LIST" + bytes(100))
    np.testing.assert_array_equal(read("-"), AUDIO)


@settings(reusing_fixtures, max_examples=100)
@given(st.integers(0, 43), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_gives_audio_or_a_message(pipe, place, noise):
    content = bytearray(header(600) + SHORTS[:100].tobytes())
    content[place : place + len(noise)] = noise
    Path("take.wav").write_bytes(content)
    pipe(bytes(content))
    for named in "-", "take.wav":
        with contextlib.suppress(RtbeamError):
            assert read(named).dtype == np.float32


@pytest.mark.parametrize(
    ("content", "raw", "words"),
    [
        (b"", None, "holds no samples"),
        (b"\0", "s16le,16000,3", "holds no samples"),
        (bytes(100), None, "describe raw samples with --raw"),
        (header(600) + bytes(600), "s16le,16000,3", "leave out --raw"),
        (header(600, frame=12, bits=24) + bytes(600), None, "padded samples"),
        (bytes(100), "S24_LE,16000,3", "no sample format"),
        (bytes(100), "s16le,3,16000", "the rate and then the channels"),
        (bytes(100), "s16le", "FORMAT,RATE,CHANNELS"),
    ],
    ids=range(8),
)
def test_a_stream_that_would_be_misread_is_refused(pipe, content, raw, words):
    pipe(content)
    with pytest.raises(RtbeamError, match=words):
        read("-", raw)


@pytest.fixture
def mono_files():
    Path("take").mkdir()
    paths = ["take/Mic1.wav", "take/mic2.flac", "take/mic10.wav"]
    for path, column in zip(paths, AUDIO.T, strict=True):
        soundfile.write(path, column, 16000)
    Path("take/notes.txt").write_text("not audio")
    Path("take/._Mic1.wav").write_text("from macOS")
    return paths


def test_mono_files_are_the_channels_in_natural_order(mono_files):
    np.testing.assert_array_equal(read("take"), AUDIO)
    (recording,) = recordings(sorted(mono_files))
    np.testing.assert_array_equal(read(recording), AUDIO)


def test_mono_files_end_with_the_shortest_which_is_named(mono_files, caplog):
    soundfile.write(mono_files[1], AUDIO[:30000, 1], 16000)
    np.testing.assert_array_equal(read("take"), AUDIO[:30000])
    assert "mic2.flac has 30000 samples but" in caplog.text


@pytest.mark.parametrize(
    ("audio", "rate", "words"),
    [(AUDIO[:, 0], 8000, "mic10.wav is at 8000 Hz"), (AUDIO, 16000, "mic10.wav has 3 channels")],
)
def test_a_file_that_does_not_fit_its_folder_is_named(mono_files, audio, rate, words):
    soundfile.write(mono_files[2], audio, rate)
    with pytest.raises(RtbeamError, match=words):
        open_recording("take")


def test_mono_files_may_be_raw():
    for number, column in enumerate(SHORTS.T):
        column.tofile(f"{number}.pcm")
    np.testing.assert_array_equal(read(".", Pcm("s16le", 16000, 1)), AUDIO)


def write_each(names, audio=AUDIO):
    for name, column in zip(names, audio.T, strict=False):
        Path(name).parent.mkdir(exist_ok=True)
        soundfile.write(name, column, 16000)


@pytest.mark.parametrize(
    "names",
    [
        ["front.wav", "left.wav", "back.wav"],
        ["centre.wav", "mic2.wav", "mic1.wav"],
        ["b1.wav", "a2.wav", "a1.wav"],
        ["x1y2.wav", "x2y1.wav", "x1y1.wav"],
        ["north/take.wav", "east/take.wav", "south/take.wav"],
    ],
)
def test_mono_files_keep_the_order_given(names):
    write_each(names)
    (recording,) = recordings(names)
    for named in recording, names:
        np.testing.assert_array_equal(read(named), AUDIO)
    for unordered in set(names), iter(names):
        with pytest.raises(RtbeamError, match="order"):
            read(unordered)


@pytest.mark.parametrize("name", ["mic{0}.wav", "2024-01_{0}_raw.wav", "ch{0}/mic{0}.flac"])
def test_names_that_differ_by_a_number_are_in_its_order(name):
    write_each(names := [name.format(number) for number in (2, 9, 10)])
    for named in sorted(names), names[::-1], set(names):
        np.testing.assert_array_equal(read(named), AUDIO)


@pytest.mark.parametrize(
    "strays",
    [
        ["beam"],
        ["mic4_mix", "source-1", "source-2", "source-3", "source-4", "take.beam"],
        ["mic1 (copy)", "another"],
        ["mic2_take2"],
    ],
)
def test_a_stray_file_in_a_folder_is_named_and_left_out(strays, caplog):
    write_each(f"take/mic{number}.wav" for number in (1, 2, 3))
    for stray in strays:
        soundfile.write(f"take/{stray}.wav", -AUDIO[:100, 0], 16000)
    soundfile.write("take/stereo mix.wav", AUDIO[:, :2], 16000)
    (recording,) = recordings(["take"])
    np.testing.assert_array_equal(read(recording), AUDIO)
    assert all(f"{stray}.wav" in caplog.text for stray in strays)


def test_a_beam_that_a_pattern_took_in_is_refused():
    write_each(names := ["beam.wav", "mic1.wav", "mic2.wav"])
    with pytest.raises(RtbeamError, match=r"beam\.wav is a result"):
        read(names)


def test_numbered_files_may_have_labels():
    write_each(["take/9-front.wav", "take/10-left.wav", "take/11-back.wav"])
    np.testing.assert_array_equal(read("take"), AUDIO)


@pytest.mark.parametrize(
    "names",
    [
        "front.wav left.wav back.wav",
        "take1_mic1.wav take1_mic2.wav take2_mic1.wav take2_mic2.wav",
        "a1.wav a2.wav a3.wav b1.wav b2.wav",
        "mic1.wav mic1.flac mic2.wav mic2.flac",
        "front.wav left.wav back.wav test1.wav test2.wav",
        "120001_mic2.wav 120002_mic1.wav",
    ],
)
def test_a_folder_whose_order_cannot_be_known_is_refused(names):
    write_each([f"take/{name}" for name in names.split()], np.tile(AUDIO[:100], 2))
    with pytest.raises(RtbeamError, match=r"order.*name the microphones' files") as error:
        read("take")
    assert all(name in str(error.value) for name in names.split())


def test_a_folder_of_multichannel_files_stands_for_each_of_them():
    write_each(["day/beam.wav"])
    for name in "day/talk10.wav", "day/talk2.flac":
        soundfile.write(name, AUDIO, 16000)
    Path("day/bad.mp4").write_text("not a video")
    assert [each.stem for each in recordings(["day"])] == ["bad", "talk2", "talk10"]


@pytest.mark.parametrize("wrong", [None, 3, b"a.wav", "a\0.wav", [1, 2], AUDIO])
@pytest.mark.parametrize(
    "function",
    [open_recording, recordings, FileSource, lambda out: beam_paths([Recording.of("a")], out)],
)
def test_what_is_no_name_is_refused(function, wrong):
    with pytest.raises(RtbeamError, match="does not name a file"):
        function(wrong)


@pytest.mark.parametrize(
    "call",
    [
        lambda: open_recording("a.raw", ("s16le", 16000, 2)),
        lambda: Pcm("s16le", "16000", 2),
        lambda: Pcm("s16le", 16000, 2.5),
        lambda: Pcm(np.int16, 16000, 2),
        lambda: beam_paths("a.wav", "beams"),
    ],
)
def test_an_option_of_the_wrong_type_is_refused(call):
    with pytest.raises(RtbeamError):
        call()


def names(paths):
    return result_names([Recording.of(path) for path in paths])


def test_equal_stems_are_told_apart_by_folder_and_then_by_suffix():
    paths = ["a/take.wav", "b/take.wav", "b/take.flac", "b/other.wav", "c/a-take.wav"]
    assert names(paths) == ["a-take-2", "b-take.wav", "b-take.flac", "other", "a-take"]


@given(
    st.lists(st.from_regex(r"([ab]/){0,2}(a-)?[tT](-2)?\.(wav|au)", fullmatch=True), unique=True)
)
def test_different_recordings_never_share_a_name(paths):
    assert len({name.casefold() for name in names(paths)}) == len(paths)
