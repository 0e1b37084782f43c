"""The two ways in which work stops."""


class InputError(ValueError):
    """The data or a parameter is at fault. The message is one line that names the cause and the cure."""


class JobError(RuntimeError):
    """A job or a service failed on input that may well be good."""
