"""The default synthesiser: build exact circuits in several ways, then shrink them."""
