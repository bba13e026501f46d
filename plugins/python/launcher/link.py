"""A process's way to its manager, which may be away for a while."""
import collections
import http.client
import json
import os
import socket
import threading
import time

# The manager has not answered, and the request is to be sent again.
AWAY = 421
# A process gives up on a manager that has been away for this many seconds.
PATIENCE = 7 * 24 * 60 * 60
MAX_BACKLOG = 10000

Response = collections.namedtuple('Response', 'status headers body')


class Link:
    def __init__(self, order):
        self._socket = order['socket']
        self._record = os.path.join(order['folder'], 'process.json')
        with open(self._record) as record:
            self.token = json.load(record)['token']
        self._backlog = collections.deque(maxlen=MAX_BACKLOG)
        self._backlog_lock = threading.RLock()

    def send(self, method, uri, body=None, headers=None):
        """Returns the manager's answer, however long that takes."""
        began, pause = time.monotonic(), 0.01
        while True:
            response = self._flush() and self._attempt(method, uri, body, headers)
            if response:
                return response
            if not os.path.exists(self._record) or time.monotonic() - began > PATIENCE:
                os._exit(1)  # nobody is going to collect the outcome
            time.sleep(pause)
            pause = min(2 * pause, 0.5)

    def fetch(self, uri):
        """Reads one of the routes that the manager has for the launcher."""
        response = self.send('GET', uri)
        if response.status != 200:
            from cloudify.exceptions import NonRecoverableError
            raise NonRecoverableError(json.loads(response.body.decode())['message'])
        return response

    def send_json(self, method, uri, document):
        return self.send(method, uri, json.dumps(document).encode(), {'Content-Type': 'application/json'})

    def post_events(self, uri, body):
        """Never waits for a manager that is away, so that the work goes on."""
        with self._backlog_lock:
            self._backlog.append((uri, body))
            self._flush()

    def _flush(self):
        with self._backlog_lock:
            while self._backlog and self._attempt('POST', *self._backlog[0]):
                self._backlog.popleft()
            return not self._backlog

    def _attempt(self, method, uri, body, headers=None):
        connection = http.client.HTTPConnection('cfy-go')
        try:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(None)  # whatever default a plugin has set
            connection.sock.connect(os.readlink(self._socket))
            connection.request(method, uri, body, dict(headers or {}, **{'Execution-Token': self.token}))
            answer = connection.getresponse()
            response = Response(answer.status, answer.headers, answer.read())
        except (OSError, http.client.HTTPException):
            return None
        finally:
            connection.close()
        return None if response.status == AWAY else response
