"""Fitted estimators to and from one zip of JSON and arrays."""
