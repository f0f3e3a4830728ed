"""The one exception that users see without a traceback."""


class PipelineError(Exception):
    """Bad input or a bad environment. The message names the cause and the remedy."""
