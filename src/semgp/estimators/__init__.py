"""The scikit-learn classes: validate, search, and wrap the result in a Model."""
