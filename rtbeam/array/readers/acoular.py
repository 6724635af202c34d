"""Acoular's XML: a <pos x= y= z=> for each microphone."""

from typing import Any

from rtbeam.array.readers.text import check_length
from rtbeam.array.readers.wiring import channel_map
from rtbeam.errors import RtbeamError

_KNOWN = "x", "y", "z", "name"


def read_acoular(contents: bytes) -> dict[str, Any]:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root = ElementTree.fromstring(check_length(contents))
    except DefusedXmlException:
        raise RtbeamError("it declares XML entities, which are not read; remove them") from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise RtbeamError(f"it is not valid XML: {error}") from None
    places = root.findall(".//{*}pos")
    if not places:
        raise RtbeamError('it needs a <pos x="..." y="..." z="..."/> for each microphone')
    others = {key for place in places for key in place.attrib if key.lower() not in _KNOWN}
    return {
        "channels": channel_map(
            (f'the attribute "{key}"', key.lower(), [place.get(key, "") for place in places])
            for key in sorted(others)
        ),
        "name": root.get("name", "").strip(),
        "unit": root.get("unit"),
        "positions": [
            {key: value.strip() for key, value in place.items() if key.lower() in ("x", "y", "z")}
            for place in places
        ],
    }
