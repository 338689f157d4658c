"""Builds npm tarballs in memory."""

import base64
import gzip
import hashlib
import json
import tarfile

END = bytes(1024)


def entry(path, body=b"", *, kind=tarfile.REGTYPE, format=tarfile.PAX_FORMAT, link=""):
    """One member of a tar archive, so that a test can join members in any order, well-formed or not."""
    body = body.encode() if isinstance(body, str) else body
    info = tarfile.TarInfo(path)
    info.size, info.type, info.linkname = len(body), kind, link
    return info.tobuf(format) + body + bytes(-len(body) % 512)


def tarball(name, version, files, **manifest):
    """`files` maps paths to text or bytes; a lone string is the index.js. Keywords go into package.json."""
    files = {"index.js": files} if isinstance(files, str) else files
    files = {"package.json": json.dumps({"name": name, "version": version, **manifest}), **files}
    members = b"".join(entry(f"package/{path}", body) for path, body in files.items())
    return gzip.compress(members + END, compresslevel=1, mtime=0)


def integrity(data, algorithm="sha512"):
    return f"{algorithm}-{base64.b64encode(hashlib.new(algorithm, data).digest()).decode()}"
