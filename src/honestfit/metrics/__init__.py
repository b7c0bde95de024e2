"""A metric turns predictions and counts into a number. catalogue.py lists them."""
