"""What happens to an asset's rows between its function and its destinations."""
