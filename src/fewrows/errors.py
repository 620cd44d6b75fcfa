"""The one kind of error that is the user's to fix."""


class InputError(ValueError):
    """A file, table or option that cannot be used. The message names the cause and the fix."""
