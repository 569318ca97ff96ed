"""What each command does. Measuring and selecting meet only here."""
