"""What cloudify.manager's client raises."""


class CloudifyClientError(Exception):
    def __init__(self, message, status_code=-1):
        self.status_code = status_code
        Exception.__init__(self, message)
