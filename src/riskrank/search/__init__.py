"""The search for cells of one or two columns where a model is wrong."""
