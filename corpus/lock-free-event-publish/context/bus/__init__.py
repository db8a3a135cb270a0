"""An in-process event bus, shared by the server's threads."""
