"""The adaptive beam: dereverberation, a canceller of interference, and a network that guides both.

Its kernels work on packs of bins; see `rtbeam.simd`.
"""
