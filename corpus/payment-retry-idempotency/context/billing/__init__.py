"""Takes card payments through the gateway."""
