"""Plain values and the interfaces that every other layer shares."""
