"""Who may use a site's console and HTTP API."""

from pipeline.accounts.accounts import Accounts, link_path
from pipeline.accounts.records import Account, LoginRefused, Role, Token

__all__ = ["Account", "Accounts", "LoginRefused", "Role", "Token", "link_path"]
