"""MRAC: a classifier made of mined association rules (Bechini, Marcelloni and Segatori, 2016)."""
