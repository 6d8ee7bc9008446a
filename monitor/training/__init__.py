"""Data set loaders, fitting, evaluation and ONNX export. A live run never imports this."""
