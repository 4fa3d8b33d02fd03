"""Windows that ask or tell the user something. None of them blocks the event loop."""
