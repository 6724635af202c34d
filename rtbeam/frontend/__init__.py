"""The stages between the input and the localiser and the beams."""
