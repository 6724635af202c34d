"""Training real and complex perceptrons to locate sound. This package needs torch."""
