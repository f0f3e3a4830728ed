"""The failures that users see without a traceback."""

import errno


class PipelineError(Exception):
    """Bad input or a bad environment. The message names the cause and the remedy."""


class TrackingError(PipelineError):
    """The MLflow store refused, or went away."""


EXPECTED = (PipelineError, OSError, MemoryError)


def describe(error: BaseException) -> str:
    if isinstance(error, PipelineError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Lower n_jobs or features.max_features."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return (
            "The disk is full. Free some space (`python -m pipeline cache` shows ours), then "
            "repeat the command. A run or a sweep goes on with resume=true."
        )
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and its permissions."
    return f"{type(error).__name__}: {error}"
