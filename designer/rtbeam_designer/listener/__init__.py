"""Training the network that guides the adaptive beam."""
