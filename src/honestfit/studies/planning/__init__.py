"""How many rows a study needs. What depends on the kind of outcome is in that kind's `Setting`."""
