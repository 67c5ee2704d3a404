"""Does the model rank risk, is its level right, does it beat the other model, and how sure can we be."""
