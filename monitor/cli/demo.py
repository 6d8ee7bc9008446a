"""`demo`: a live run with a simulated participant."""

from monitor.cli.run import live_command

command = live_command("Do all that `run` does, with a simulated participant.", demo=True)
