"""Offline work whose results reach the runtime as files."""
