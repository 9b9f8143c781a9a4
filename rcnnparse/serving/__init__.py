"""`rcnnparse serve`: UDPipe's REST protocol."""
