"""Failures that a user can act on. Each carries a full sentence and an HTTP status."""


class TaskmineError(Exception):
    status = 400


class InputError(TaskmineError, ValueError):
    """A file or an option cannot be used as given."""

    status = 422


class LimitError(InputError):
    """The input is past a stated limit."""

    status = 413


class NotSignedInError(TaskmineError):
    status = 401


class ForbiddenError(TaskmineError):
    status = 403


class NotFoundError(TaskmineError):
    status = 404


class ConflictError(TaskmineError):
    """The request is sound, but not in the present state of things."""

    status = 409
