"""Ms. Pac-Man as Sinapov et al. (2015) vary it, compiled with numba."""
