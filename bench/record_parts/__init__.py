"""What bench/record.py needs: a real language model, and a program that runs it."""
