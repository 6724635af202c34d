"""Training the localiser that works on any array."""
