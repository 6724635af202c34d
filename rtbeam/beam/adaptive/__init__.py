"""The adaptive beam: dereverberation, a canceller of interference, and a network that guides both.

Its kernels work on many bins at once, so they keep a complex value's parts apart: "planar" arrays
end in (2, bin), real parts first. The shipped network depends on every constant in this package.
They count frames of 8 ms. At low latency, frames come every 4 ms and all spans of time are halved,
which costs no more than running two of each stage on alternate frames.
"""
