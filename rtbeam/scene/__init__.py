"""Simulated scenes, which are one more source of audio."""

from rtbeam.scene.layout import Scene, load_scene, shipped_scenes
from rtbeam.scene.render import SceneSource

__all__ = ["Scene", "SceneSource", "load_scene", "shipped_scenes"]
