"""The code behind examples/compare and examples/benchmark."""
