"""Writing ONNX graphs, and checking them against their source."""
