"""The kernels of `ch22_attention.py`."""
