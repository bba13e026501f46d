from .sessions import Session  # noqa: F401


class Response:
    def __init__(self):
        self.headers = {}
