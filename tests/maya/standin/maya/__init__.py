"""A stand-in for Maya's Python modules, written from their documentation. Myoform's nodes in it are the real ones.

It refuses what it does not model, and what Maya leaves undefined. It cannot show that Maya behaves as it does.
"""
