"""The real endpoint on a loopback port, and tokens for it."""

import socket
import threading
import time
from contextlib import contextmanager

import jwt
import uvicorn

SECRET = "test-" * 8
OPERATOR = "operator@example.com"


def token(key=SECRET, algorithm="HS256", headers=None, **claims):
    """A claim given as None is left out."""
    claims = {"aud": "billing", "email": OPERATOR, "exp": time.time() + 3600, **claims}
    return jwt.encode({k: v for k, v in claims.items() if v is not None}, key, algorithm, headers)


class MemoryStorage:
    def __init__(self):
        self.entries = []

    async def create(self, entry):
        self.entries.append(entry)

    async def get_by_id(self, short_id):
        return next((entry for entry in self.entries if entry.id == short_id), None)


@contextmanager
def serving(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            while not server.started:
                time.sleep(0.01)
            server.should_exit = True
            thread.join()
