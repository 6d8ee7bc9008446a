"""Our own files: recordings, profiles and model bundles."""
