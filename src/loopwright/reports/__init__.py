"""`report` and `cost`: what the loops did, and what they will cost."""
