"""Decides the level of each change from its evidence. No other stage makes a verdict."""
