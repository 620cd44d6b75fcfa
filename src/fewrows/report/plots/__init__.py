"""The charts of an evaluation and of a fitted learner."""
