"""POST / places an order. GET /health asks whether the table of orders can be read."""

import os
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RELEASE = "1"
ORDER = "insert into orders default values returning id"


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer("select 0 from orders limit 0")

    def do_POST(self):
        self.answer(ORDER)

    def answer(self, sql):
        psql = subprocess.run(["psql", "-XAtqc", sql], stdout=subprocess.PIPE, text=True)
        body = " ".join([os.environ["NAME"], os.environ["SIZE"], RELEASE, psql.stdout.strip()]).encode()
        self.send_response(500 if psql.returncode else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, *_):
        pass


ThreadingHTTPServer((os.environ["ADDRESS"], 8080), Shop).serve_forever()
