"""The one kind of error that is the user's to fix, and the one kind of warning about a table."""


class InputError(ValueError):
    """A file, table or option that cannot be used. The message names the cause and the fix."""


class TableWarning(UserWarning):
    """Part of a table was left out, or was read in a way that is worth checking."""
