"""The kernels of `ch26_attention_backward.py`."""
