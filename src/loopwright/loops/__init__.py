"""One module a loop: facts in, findings and tasks out."""
