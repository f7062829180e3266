"""Regression from a picture's neighbourhoods to another picture. Knows no files and no tasks."""
