"""The part of Cloudify's Python API that cfy-go gives to a blueprint's code."""
from cloudify.state import ctx  # noqa: F401
