"""What the loops are worth, and how they could do better."""
