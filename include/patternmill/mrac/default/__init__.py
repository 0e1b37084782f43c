"""The default preset: rules mined and weighted by what they add to the fit of a softmax model."""
