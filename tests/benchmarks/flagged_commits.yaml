# The real commits of which the proof's objection is true, and why. These are model-labelled.
{}
