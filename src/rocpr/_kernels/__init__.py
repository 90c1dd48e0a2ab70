"""Putting scores in order, which is where the time goes.

`ordering` is the way in. It sends small jobs to NumPy (`plain`) and large ones to Numba (`compiled`),
so that a small job neither loads nor compiles anything.
"""
