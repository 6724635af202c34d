"""The adaptive beam: dereverberation, a canceller of interference, and a network that guides both.

Its kernels work on many bins at once, so they keep a complex value's parts apart: "planar" arrays
end in (2, bin), real parts first. The shipped network depends on every constant in this package.
"""
