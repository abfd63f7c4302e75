"""The inputs and child processes of analyser.py."""
