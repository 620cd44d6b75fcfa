"""Cross-validated scores, with intervals, for any scikit-learn classifier."""
