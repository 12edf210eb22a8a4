"""The autoencoder, and the network that it trains."""
