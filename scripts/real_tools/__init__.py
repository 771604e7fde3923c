"""Proves that real tools give the verdict as routines that they give by hand, and leave the clone as it was."""
