"""The MapReduce jobs, the stage lists that run them, and the run folder."""
