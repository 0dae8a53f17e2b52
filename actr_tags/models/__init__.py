"""The built-in models, finding a model by its name, and training and running it."""
