"""Where an asset's rows are written, and read back from."""
