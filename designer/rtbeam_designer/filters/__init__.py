"""Designing fixed beamformers: geometries, exact and trained filters, and their grading."""
