"""What is asked: the transport, and one file for each kind of client."""
