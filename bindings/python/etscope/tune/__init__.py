"""`etscope.tune`, and the command `python -m etscope.tune`."""
