"""The default model: an ensemble of small networks and boosted trees."""
