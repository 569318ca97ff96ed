"""Choosing sources from a transfer table: models, validation and planners."""
