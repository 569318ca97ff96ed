"""Learning algorithms, from environments and from logged transitions."""
