"""The programs that the rows start: the servers that are measured, and the client that loads them."""
