"""The one node that the Timeflux graph lacks. It runs in the peers' environment."""

from timeflux.core.node import Node


class LastRow(Node):
    def update(self):
        if self.i.ready():
            self.o.data = self.i.data.tail(1)
