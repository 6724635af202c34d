"""Finding sources: localisers scan the directions, and a tracker follows what they find."""
