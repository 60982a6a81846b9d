"""The forms that a scientist tries first. Small tables cannot single them out by fit alone."""
