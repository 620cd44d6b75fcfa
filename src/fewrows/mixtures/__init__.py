"""Mixtures of experts and multi-task models that share a few learned features."""
