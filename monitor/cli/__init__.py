"""The command line: one file per command. Each imports its work late, so that help is instant."""
