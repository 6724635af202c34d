import pytest

from rtbeam.array.presets import suggest


@pytest.mark.parametrize(
    ("name", "channels", "preset"),
    [
        ("ReSpeaker 4 Mic Array (UAC1.0): USB Audio (hw:1,0)", 6, "respeaker-usb"),
        ("Microphone (ReSpeaker 4 Mic Arr", 6, "respeaker-usb"),
        ("alsa_input.usb-SEEED_ReSpeaker_4_Mic_Array__UAC1.0_-00", 6, "respeaker-usb"),
        ("reSpeaker XVF3800 4-Mic Array: USB Audio (hw:2,0)", 6, "respeaker-xvf3800"),
        ("seeed-4mic-voicecard: bcm2835-i2s-ac10x-codec0 (hw:0,0)", 4, "respeaker-4-hat"),
        ("micArray RAW SPK: USB Audio (hw:1,0)", 8, "minidsp-uma8"),
        ("UMA16v2: USB Audio (hw:2,0)", 16, "minidsp-uma16"),
        ("USB Camera-B4.09.24.1: Audio (hw:1,0)", 4, "ps3-eye"),
        ("Microphone Array (Kinect USB Au", 4, "kinect-360"),
    ],
)
def test_a_name_suggests_its_board_only_with_all_its_channels(name, channels, preset):
    assert suggest(name) == suggest(name, channels) == preset
    assert suggest(name, 2) is suggest(name, channels + 1) is None


@pytest.mark.parametrize(
    "name",
    [
        "reSpeaker Flex XVF3800 L16K6Ch",
        "reSpeaker Flex XVF3800 C16K6Ch",
        "XMOS XVF3800 Voice Processor",
        "Microphone Array (Azure Kinect Microphone Array)",
        "Microphone Array (Azure Kinect ",
        "Microphone Array (Xbox NUI Sensor)",
        "Kinect v2",
        "seeed-8mic-voicecard",
        "Echo Cancelling Speakerphone (r",
        "Puma16 headset",
        "default",
    ],
)
def test_a_name_that_other_layouts_have_suggests_nothing(name):
    assert suggest(name) is None
