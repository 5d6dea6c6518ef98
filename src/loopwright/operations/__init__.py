"""What a person's commands do, one module for each."""
