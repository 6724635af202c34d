"""Beams: closed-form weights, and their application to a stream of spectra."""
