"""The back end of torch.compile. It rewrites the graph of ATen operators, forward and backward, for Inductor."""
