"""What the add-on and the backend share: shots, reports, the wire format and the client."""
