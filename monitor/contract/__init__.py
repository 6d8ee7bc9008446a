"""Types that every layer shares: roles, kinds, messages, markers and cards."""
