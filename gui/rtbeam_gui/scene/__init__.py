"""The Scene page: a simulated room that is changed while it plays."""
