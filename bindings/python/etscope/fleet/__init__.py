"""Traces from many devices, in Parquet. `python -m etscope.fleet` is the interface, as docs/fleet.md says."""
