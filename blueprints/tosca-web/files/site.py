"""Greets each visitor, with the number that the counter gives."""
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

greeting = Path('/opt/example/site.conf').read_text()
counter = Path('/opt/example/counter.url').read_text()


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        page = '%s, visitor %s\n' % (greeting, urlopen(counter, timeout=10).read().decode())
        self.send_response(200)
        self.send_header('Content-Type', 'text/plain; charset=utf-8')
        self.end_headers()
        self.wfile.write(page.encode())


ThreadingHTTPServer(('', 80), Site).serve_forever()
