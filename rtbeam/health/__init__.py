"""Finding what is wrong with an array: its channels as they run, and its geometry from a test."""
