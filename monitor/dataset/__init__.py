"""A study as tables. It alone decides who a person is and which trials and ratings count."""
