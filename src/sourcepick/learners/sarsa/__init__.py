"""Linear Sarsa(λ), for compiled games and for any Gymnasium environment with discrete actions."""
