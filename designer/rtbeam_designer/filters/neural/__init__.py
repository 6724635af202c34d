"""GONFB (Yan et al., IEEE TASLP 2025) and its ConNN baseline. This package needs torch."""
