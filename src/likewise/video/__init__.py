"""Clips in and out, their shots, and carrying things along their motion."""
