"""Train, load, repair and schedule the stored runs of a `ProjectContext`."""
