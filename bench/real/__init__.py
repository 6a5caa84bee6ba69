"""Measure the heuristics on real histories."""
