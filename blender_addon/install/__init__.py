"""Getting a backend without a terminal: setting one up here, or pairing with another machine's."""
