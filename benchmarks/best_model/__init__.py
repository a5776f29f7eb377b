"""How good is the model that `select` returns? See `__main__.py`."""
