"""The localiser for any array: physics handles the geometry, and a network weighs the evidence.

`cells` describes the sound, and the network's voter weighs each cell. `candidates` follows the
directions that the votes favour, and the network's judge says which of them are sources. A trained
file depends on every constant in this package, so a change here needs a new format version.
"""
