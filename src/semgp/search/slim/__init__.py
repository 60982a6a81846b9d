"""SLIM: geometric mutation that can also take a step back (Vanneschi 2024)."""
