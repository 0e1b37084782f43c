"""The learner of `preset="paper"`: MRAC as published."""
