"""A live run: the asyncio shell, and the session that it records."""
