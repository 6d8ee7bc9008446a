"""The shipped model bundles. Data only."""
