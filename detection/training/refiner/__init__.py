"""Train the network that rescores and refines ACF's candidates. It needs the extra `deep`."""
