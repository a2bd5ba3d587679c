"""Servers on loopback that stand in for a bucket, a web server and the model hub."""

import hashlib
import re
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape


def etag(path):
    return f'"{hashlib.md5(path.read_bytes()).hexdigest()}"'


class Files(BaseHTTPRequestHandler):
    """Serves a folder, with ranges and ETags. A folder in it can be listed as an S3 bucket."""

    def do_GET(self):
        url = urlsplit(self.path)
        path, query = self.server.root / unquote(url.path).lstrip("/"), parse_qs(url.query)
        self.server.requests.append(self.path)
        if refusal := self.server.refuse(self.path):
            status, code = refusal
            return self.reply(status, f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode())
        if "list-type" in query:
            return self.reply(200, self.listing(path, query.get("prefix", [""])[0], "delimiter" in query))
        if not path.is_file():
            return self.reply(404, b"")
        content, headers = path.read_bytes(), {"ETag": etag(path), "Accept-Ranges": "bytes", "X-Repo-Commit": "a" * 40}
        if not (part := re.match(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))):
            return self.reply(200, content, headers)
        first, last = int(part[1]), min(int(part[2]), len(content) - 1)
        headers["Content-Range"] = f"bytes {first}-{last}/{len(content)}"
        return self.reply(206, content[first : last + 1], headers)

    do_HEAD = do_GET

    def listing(self, bucket, prefix, shallow):
        parts = set()
        for path in bucket.rglob("*"):
            key = path.relative_to(bucket).as_posix()
            below, slash, _ = key.removeprefix(prefix).partition("/")
            if not path.is_file() or not key.startswith(prefix):
                continue
            if shallow and slash:
                parts.add(f"<CommonPrefixes><Prefix>{escape(prefix + below)}/</Prefix></CommonPrefixes>")
            else:
                time = datetime.fromtimestamp(path.stat().st_mtime, UTC)
                facts = f"<ETag>{etag(path)}</ETag><Size>{path.stat().st_size}</Size>"
                parts.add(
                    f"<Contents><Key>{escape(key)}</Key><LastModified>{time:%FT%TZ}</LastModified>{facts}</Contents>"
                )
        return (
            f"<ListBucketResult><KeyCount>{len(parts)}</KeyCount>{''.join(sorted(parts))}</ListBucketResult>".encode()
        )

    def reply(self, status, content, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(content)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serving(root):
    """Set `.refuse` to a function from a request's path to a status and an S3 error code."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Files) as server:
        server.root, server.requests, server.refuse = root, [], lambda _: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
