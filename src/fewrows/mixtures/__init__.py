"""Penalised mixtures of experts, and multi-task models, whose tasks are known experts."""
