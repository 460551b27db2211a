"""The second listener: read-only, over TLS, for holders of a token."""
