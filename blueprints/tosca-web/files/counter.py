"""Counts each request, and answers with the count."""
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

visits = Path(Path('/opt/example/counter.conf').read_text())


class Counter(BaseHTTPRequestHandler):
    def do_GET(self):
        count = str(int(visits.read_text()) + 1 if visits.exists() else 1)
        visits.write_text(count)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(count.encode())


HTTPServer(('', 8000), Counter).serve_forever()
