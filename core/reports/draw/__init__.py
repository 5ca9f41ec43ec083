"""One file an output format. Each draws any View, and knows nothing of methods."""
