from ..state import current_workflow_ctx as ctx  # noqa: F401
