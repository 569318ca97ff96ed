"""Studies: plan the runs that a study.toml asks for, play them and store the results."""
