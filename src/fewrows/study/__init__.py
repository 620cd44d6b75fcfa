"""The public steps of a study, which join the models, their evaluation and the report."""
