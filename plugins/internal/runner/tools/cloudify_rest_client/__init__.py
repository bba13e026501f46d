"""Only the exceptions of the REST client; see cloudify.manager."""
