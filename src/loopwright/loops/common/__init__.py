"""What several loops share, so that they tell the same story of the same problem."""
