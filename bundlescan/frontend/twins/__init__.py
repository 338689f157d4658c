"""Tells whether one build of a module is another's twin: the same code, but for module plumbing and variable names.

It compares text and finds no facts. Whatever it does not recognise makes the two differ, and both are then analysed.
"""
