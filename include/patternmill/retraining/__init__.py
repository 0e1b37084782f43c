"""What scheduled retraining decides with: the gate, drift, the diff of two models, and who may succeed whom."""
