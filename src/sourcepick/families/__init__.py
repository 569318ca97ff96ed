"""Task families: sets of environments that differ in a few parameters."""
