"""The Monitor page: where the sound is, and where the beam listens."""
