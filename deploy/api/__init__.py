"""The HTTP API, and the server of the console."""

from deploy.api.app import create_app
from deploy.api.server import serve, serving

__all__ = ["create_app", "serve", "serving"]
