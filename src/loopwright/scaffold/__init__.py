"""The files that `loopwright init` writes."""
