"""What every package shares: records, input checks, wording, errors and atomic writes."""
