"""Sample transfer: fitted Q-iteration on the target's transitions, pooled with those of other tasks."""
