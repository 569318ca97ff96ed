"""PPO, SAC and DQN from Stable-Baselines3, with true warm starts."""
