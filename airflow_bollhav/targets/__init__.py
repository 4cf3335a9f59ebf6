"""One module per kind of storage, behind `protocol.Storage`."""
