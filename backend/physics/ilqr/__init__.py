"""The optimiser behind the model-based tracker."""
