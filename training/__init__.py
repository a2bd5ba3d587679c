"""Rebuilds the bundled profiles, and measures them with each group of scenes left out."""
